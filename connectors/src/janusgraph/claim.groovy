// An index that gdbfuzz builds could get the name of another graph's, and so its files.
def indexNames = ownIndexNames()
def other = luceneIndexes().find { !(it.name in indexNames) && it.listFiles().any(isLuceneFile) }
if (other) throw new Exception("${other} holds a Lucene index that is not in this graph's schema: " +
  'remove it, or give the graph an index folder of its own')
null
