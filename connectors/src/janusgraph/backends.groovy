// Finds the folders of the graph, and refuses a backend that it may share with others.
def options = org.janusgraph.graphdb.configuration.GraphDatabaseConfiguration
def configured = graph.getConfiguration().getConfiguration()
def refuse = { backend -> throw new Exception("gdbfuzz cannot empty the backend ${backend} without " +
  'putting other data there at risk: use inmemory or berkeleyje, with lucene') }
def storage = configured.get(options.STORAGE_BACKEND)
if (!(storage.toLowerCase() in ['inmemory', 'berkeleyje'])) refuse(storage)
def storeFolder = !storage.equalsIgnoreCase('berkeleyje') ? null :
  configured.has(options.STORAGE_DIRECTORY) ? new File(configured.get(options.STORAGE_DIRECTORY)) :
  new File(configured.get(options.STORAGE_ROOT), configured.get(options.GRAPH_NAME))
def luceneFolders = configured.getContainedNamespaces(options.INDEX_NS).collect { name ->
  def backend = configured.get(options.INDEX_BACKEND, name)
  if (!backend.equalsIgnoreCase('lucene')) refuse(backend)
  new File(configured.get(options.INDEX_DIRECTORY, name))
}
// Lucene keeps each index in a folder of its name. Those in `built` may be gone from the schema.
def luceneIndexes = { luceneFolders.collectMany { it.listFiles().findAll { it.isDirectory() } } }
def isLuceneFile = { it.name ==~ /_[0-9a-z]+(_\w+)?\.\w+|(pending_)?segments_[0-9a-z]+|write\.lock/ }
def ownIndexNames = {
  def names = built.split(' ').toList()
  if (!graph.isOpen()) return names
  def m = graph.openManagement()
  try { names + [Vertex, Edge].collectMany { m.getGraphIndexes(it).findAll { it.isMixedIndex() }*.name() } }
  finally { m.rollback() }
}
