awaitIndexes = { isDisabling = false ->
  def older = graph.openTransactions.toList()
  for (def round = 1; ; round++) {
    def m = graph.openManagement()
    def indexes = [Vertex, Edge].collectMany { m.getGraphIndexes(it).toList() }
    def having = { status -> indexes.findAll { i -> i.fieldKeys.any { i.getIndexStatus(it) == status } } }
    def installed = having(SchemaStatus.INSTALLED), registered = having(SchemaStatus.REGISTERED)
    registered.each { m.updateIndex(it, SchemaAction.REINDEX).get() }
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
