import com.arcadedb.database.Document;
import com.arcadedb.database.Identifiable;
import com.arcadedb.graph.Edge;
import com.arcadedb.graph.Vertex;
import com.arcadedb.query.opencypher.Labels;
import com.arcadedb.query.opencypher.temporal.CypherDate;
import com.arcadedb.query.opencypher.temporal.CypherDateTime;
import com.arcadedb.query.opencypher.temporal.CypherDuration;
import com.arcadedb.query.opencypher.temporal.CypherLocalDateTime;
import com.arcadedb.query.opencypher.temporal.CypherLocalTime;
import com.arcadedb.query.opencypher.temporal.CypherTime;
import com.arcadedb.query.opencypher.traversal.TraversalPath;
import com.arcadedb.query.sql.executor.Result;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Values as the driver protocol writes them, read as ArcadeDB's Bolt server reads them. */
final class Values {
  static final class Unsendable extends RuntimeException {
    Unsendable(String type) {
      super("the driver cannot send a parameter of the type " + type);
    }
  }

  private Values() {}

  /** Half of a surrogate pair is escaped, since UTF-8 would turn it into a question mark. */
  static String text(JsonElement json) {
    StringBuilder text = new StringBuilder();
    json.toString().codePoints().forEach(point -> {
      if (Character.getType(point) == Character.SURROGATE) {
        text.append(String.format("\\u%04x", point));
      } else {
        text.appendCodePoint(point);
      }
    });
    return text.toString();
  }

  static Map<String, Object> decode(JsonObject entries) {
    Map<String, Object> map = new LinkedHashMap<>();
    entries.entrySet().forEach(entry -> map.put(entry.getKey(), decodeValue(entry.getValue())));
    return map;
  }

  private static Object decodeValue(JsonElement json) {
    return switch (json) {
      case JsonPrimitive it when it.isBoolean() -> it.getAsBoolean();
      case JsonPrimitive it when it.isString() -> it.getAsString();
      case JsonPrimitive it when it.getAsString().matches("-?[0-9]+") -> it.getAsLong();
      case JsonPrimitive it -> it.getAsDouble();
      case JsonArray items -> new ArrayList<>(items.asList().stream().map(Values::decodeValue).toList());
      case JsonObject typed -> decodeTyped(typed.keySet().iterator().next(), typed);
      default -> null;
    };
  }

  private static Object decodeTyped(String type, JsonObject typed) {
    if (type.equals("map")) {
      return decode(typed.getAsJsonObject(type));
    } else if (!typed.get(type).isJsonPrimitive()) {
      throw new Unsendable(type);
    }
    String text = typed.get(type).getAsString();
    return switch (type) {
      case "float" -> Double.parseDouble(text);
      case "date" -> LocalDate.parse(text);
      case "local-time" -> LocalTime.parse(text);
      case "time" -> OffsetTime.parse(text);
      case "local-date-time" -> LocalDateTime.parse(text);
      case "date-time" -> ZonedDateTime.parse(text);
      default -> throw new Unsendable(type);
    };
  }

  static JsonElement encode(Object value) {
    return switch (value) {
      case null -> JsonNull.INSTANCE;
      case Boolean it -> new JsonPrimitive(it);
      case String it -> new JsonPrimitive(it);
      case Float it -> encode(it.doubleValue());
      case BigDecimal it -> encode(it.doubleValue());
      case Double it -> typed("float", it.toString());
      case BigInteger it -> typed("integer", it.toString());
      case Number it -> new JsonPrimitive(it.longValue());
      case Vertex it -> typed("node", element(it, "labels", Labels.getLabels(it)));
      case Edge it -> relationship(it);
      case Document it -> encode(it.toMap(false));
      case TraversalPath it ->
          typed("path", object(Map.of("nodes", it.getVertices(), "relationships", it.getEdges())));
      case Result it -> encode(it.isElement() ? it.toElement() : it.toMap());
      case Identifiable it -> encode(it.getRecord());
      case Map<?, ?> it -> it.get("crs") != null && it.get("srid") != null ? point(it) : typed("map", object(it));
      case Iterable<?> items -> list(items);
      case CypherDate it -> encode(it.getValue());
      case CypherLocalTime it -> encode(it.getValue());
      case CypherTime it -> encode(it.getValue());
      case CypherLocalDateTime it -> encode(it.getValue());
      case CypherDateTime it -> encode(it.getValue());
      case OffsetDateTime it -> encode(it.toZonedDateTime());
      case LocalDate it -> typed("date", it.toString());
      case LocalTime it -> typed("local-time", DateTimeFormatter.ISO_LOCAL_TIME.format(it));
      case OffsetTime it -> typed("time", DateTimeFormatter.ISO_OFFSET_TIME.format(it));
      case LocalDateTime it -> typed("local-date-time", DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(it));
      case ZonedDateTime it -> typed("date-time", DateTimeFormatter.ISO_ZONED_DATE_TIME.format(it));
      case CypherDuration it -> duration(it);
      case Object it when it.getClass().isArray() ->
          list(IntStream.range(0, Array.getLength(it)).mapToObj(at -> Array.get(it, at)).toList());
      default -> typed("opaque", value.toString());
    };
  }

  private static JsonObject typed(String type, String text) {
    return typed(type, new JsonPrimitive(text));
  }

  private static JsonObject typed(String type, JsonElement content) {
    JsonObject typed = new JsonObject();
    typed.add(type, content);
    return typed;
  }

  private static JsonArray list(Iterable<?> items) {
    JsonArray list = new JsonArray();
    items.forEach(item -> list.add(encode(item)));
    return list;
  }

  private static JsonObject object(Map<?, ?> entries) {
    JsonObject object = new JsonObject();
    entries.forEach((key, value) -> object.add(String.valueOf(key), encode(value)));
    return object;
  }

  private static JsonObject element(Document element, String key, Object names) {
    JsonObject json = object(Map.of("id", element.getIdentity().toString(), key, names));
    Map<String, Object> properties = new LinkedHashMap<>();
    for (String name : element.getPropertyNames()) {
      if (!name.startsWith("@") && element.get(name) != null) {
        properties.put(name, element.get(name));
      }
    }
    json.add("properties", object(properties));
    return json;
  }

  private static JsonObject relationship(Edge edge) {
    JsonObject json = element(edge, "type", edge.getTypeName());
    json.addProperty("start", edge.getOut().toString());
    json.addProperty("end", edge.getIn().toString());
    return typed("relationship", json);
  }

  /** A point is a map with its coordinates under either kind of name. */
  private static JsonObject point(Map<?, ?> point) {
    JsonObject json = object(Map.of("srid", point.get("srid")));
    for (var names : List.of(List.of("x", "longitude"), List.of("y", "latitude"), List.of("z", "height"))) {
      json.add(names.get(0), encode(point.get(names.get(point.containsKey(names.get(0)) ? 0 : 1))));
    }
    return typed("point", json);
  }

  private static JsonObject duration(CypherDuration it) {
    BigDecimal seconds = BigDecimal.valueOf(it.getNanosAdjustment(), 9).add(BigDecimal.valueOf(it.getSeconds()));
    return typed("duration", "P%dM%dDT%sS".formatted(it.getMonths(), it.getDays(), seconds.toPlainString()));
  }
}
