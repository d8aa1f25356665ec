import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Redraws what EXPLAIN prints as one tree. ArcadeDB indents the optimizer's operators below those
 * that they feed, but lists its steps, which are named in capitals, in the order in which they run.
 */
final class Plan {
  /** Any other line is a heading or an estimate. */
  private static final Pattern LINE =
      Pattern.compile("( *)\\+ (?:([A-Z]{2,}(?: [A-Z]{2,})*)\\b|(\\w+)) ?(.*)");
  private static final Pattern ESTIMATE = Pattern.compile(" ?\\[cost=[^]]*]|, cost=[^]]*");

  private record Operator(int indent, String text, List<Operator> inputs) {}

  private Plan() {}

  /** Each line begins with a name of one word, and is indented below the operator that it feeds. */
  static List<String> lines(String printed) {
    Operator root = new Operator(-1, "", new ArrayList<>());
    Deque<Operator> above = new ArrayDeque<>(List.of(root));
    boolean opensBranch = false;
    for (String line : printed.lines().toList()) {
      Matcher parts = LINE.matcher(line);
      if (!parts.matches()) {
        opensBranch |= line.stripLeading().startsWith("Branch ");
        continue;
      }
      boolean isStep = parts.group(2) != null;
      String name = isStep ? parts.group(2).replace(' ', '_') : parts.group(3);
      String text = (name + " " + ESTIMATE.matcher(parts.group(4)).replaceAll("")).strip();
      Operator operator = new Operator(parts.group(1).length(), text, new ArrayList<>());
      boolean hasEarlierStep = false;
      while (above.peek().indent >= operator.indent) {
        hasEarlierStep = above.pop().indent == operator.indent;
      }
      List<Operator> siblings = above.peek().inputs;
      if (isStep && !opensBranch && hasEarlierStep) {
        operator.inputs.add(siblings.removeLast());
      }
      siblings.add(operator);
      above.push(operator);
      opensBranch = false;
    }
    List<String> lines = new ArrayList<>();
    draw(root.inputs, "", lines);
    return lines;
  }

  private static void draw(List<Operator> operators, String indent, List<String> lines) {
    for (Operator operator : operators) {
      lines.add(indent + operator.text);
      draw(operator.inputs, indent + "  ", lines);
    }
  }
}
