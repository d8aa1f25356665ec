awaitIndexes = { isDisabling = false ->
  def older = graph.openTransactions.toList()
  def quietRounds = 0
  for (def round = 1; ; round++) {
    def isQuiet = graph.openTransactions.isEmpty() || round > 100
    def m = graph.openManagement()
    def indexes = [Vertex, Edge].collectMany { m.getGraphIndexes(it).toList() }
    def vertexCentric = m.getRelationTypes(RelationType).toList().collectMany { m.getRelationIndexes(it).toList() }
    def having = { status ->
      indexes.findAll { i -> i.fieldKeys.any { i.getIndexStatus(it) == status } } +
        vertexCentric.findAll { it.indexStatus == status }
    }
    def installed = having(SchemaStatus.INSTALLED), registered = having(SchemaStatus.REGISTERED)
    // A job that starts while a status is still being written sees the old one, and never ends.
    quietRounds = isQuiet && !installed ? quietRounds + 1 : 0
    if (quietRounds > 1) registered.each {
      try { m.updateIndex(it, SchemaAction.REINDEX).get(10, java.util.concurrent.TimeUnit.SECONDS) }
      catch (java.util.concurrent.TimeoutException triedAgainInTheNextRound) {}
    }
    if (round % 50 == 0) {
      // A transaction that was left open holds an index back, and so does a missed message.
      older.findAll { it.isOpen() }.each { it.rollback() }
      def again = isDisabling ? SchemaAction.DISABLE_INDEX : SchemaAction.REGISTER_INDEX
      installed.each { m.updateIndex(it, again) }
    }
    m.commit()
    if (!installed && !registered) return
    Thread.sleep(10)
  }
}
