// Makes the calls that a script would. The server compiles this once, and would compile each script.
def stack = [], variables = [g: g]
def take = { int count -> def top = stack.subList(stack.size() - count, stack.size()); def all = top.toArray(); top.clear(); all }
def runtime = org.codehaus.groovy.runtime.InvokerHelper
for (int at = 0; at < calls.size(); at += 3) {
  String kind = calls[at], name = calls[at + 1]
  int count = Integer.parseInt(calls[at + 2])
  if (kind == 'method') { def given = take(count); stack.add(runtime.invokeMethod(stack.removeLast(), name, given)) }
  else if (kind == 'text') stack.add(name)
  else if (kind == 'class') stack.add(Class.forName(name, true, g.class.classLoader))
  else if (kind == 'load') stack.add(variables.get(name))
  else if (kind == 'store') variables.put(name, stack.last())
  else if (kind == 'field') stack.add(runtime.getProperty(stack.removeLast(), name))
  else if (kind == 'new') { def given = take(count); stack.add(runtime.invokeConstructorOf(stack.removeLast(), given)) }
  else if (kind == 'list') stack.add(runtime.createList(take(count)))
  else if (kind == 'map') stack.add(runtime.createMap(take(2 * count)))
  else stack.add(null)
}
stack.last()
