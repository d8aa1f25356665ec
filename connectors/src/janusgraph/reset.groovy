// A schema cannot be taken back, so the graph is closed, its files are deleted, and a new one takes
// its names, for this client and for all others. JanusGraphFactory.drop would delete whole folders.
def manager = org.janusgraph.graphdb.management.JanusGraphManager.getInstance()
def graphNames = manager.graphNames.findAll { manager.getGraph(it).is(graph) }
def sourceNames = manager.traversalSourceNames.findAll { manager.getTraversalSource(it).graph.is(graph) }
def settings = graph.configuration()
def indexNames = ownIndexNames()
// It closes all the same if one of its own threads ends a transaction at that moment.
try { graph.close() } catch (RuntimeException raced) { if (graph.isOpen()) throw raced }
def delete = { java.nio.file.Files.delete(it.toPath()) }
storeFolder?.listFiles()?.findAll { it.name ==~ /[0-9a-f]{8}\.jdb/ }?.each(delete)
luceneIndexes().findAll { it.name in indexNames }.each { folder ->
  folder.listFiles().findAll(isLuceneFile).each(delete)
  if (!folder.list()) delete(folder)
}
// An option that the user has given keeps its value.
System.clearProperty('gdbfuzz.options')?.tokenize()?.each { settings.clearProperty(it) }
def added = chosen.tokenize().collectEntries { it.tokenize('=') }.findAll { !settings.containsKey(it.key) }
added.each { settings.setProperty(it.key, it.value) }
if (added) System.setProperty('gdbfuzz.options', added.keySet().join(' '))
def fresh = JanusGraphFactory.open(settings)
def globals = manager.gremlinExecutor?.scriptEngineManager
graphNames.each { manager.putGraph(it, fresh); globals?.put(it, fresh) }
sourceNames.each { manager.putTraversalSource(it, fresh.traversal()); globals?.put(it, manager.getTraversalSource(it)) }
null
