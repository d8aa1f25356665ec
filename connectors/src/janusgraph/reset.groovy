// A schema cannot be taken back, so the store is dropped and opened again. The new graph takes the
// old one's names, for this client and for all others.
def manager = org.janusgraph.graphdb.management.JanusGraphManager.getInstance()
def graphNames = manager.graphNames.findAll { manager.getGraph(it).is(graph) }
def sourceNames = manager.traversalSourceNames.findAll { manager.getTraversalSource(it).graph.is(graph) }
def settings = graph.configuration()
// It closes all the same if one of its own threads ends a transaction at that moment.
try { graph.close() } catch (RuntimeException raced) { if (graph.isOpen()) throw raced }
JanusGraphFactory.drop(graph)
def fresh = JanusGraphFactory.open(settings)
def globals = manager.gremlinExecutor?.scriptEngineManager
graphNames.each { manager.putGraph(it, fresh); globals?.put(it, fresh) }
sourceNames.each { manager.putTraversalSource(it, fresh.traversal()); globals?.put(it, manager.getTraversalSource(it)) }
null
