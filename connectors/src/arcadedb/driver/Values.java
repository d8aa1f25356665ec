import com.arcadedb.database.Document;
import com.arcadedb.database.Identifiable;
import com.arcadedb.database.RID;
import com.arcadedb.function.geo.CypherPointFunction;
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
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** Values as the driver protocol writes them, read as ArcadeDB's Bolt server reads them. */
final class Values {
  static final class Unsendable extends RuntimeException {
    Unsendable(String type) {
      super("the driver cannot send a parameter of the type " + type);
    }
  }

  private static final Map<Integer, String> REFERENCE_SYSTEMS =
      Map.of(4326, "WGS-84", 4979, "WGS-84-3D", 7203, "cartesian", 9157, "cartesian-3D");
  private static final Map<String, String> GEOGRAPHIC_AXES =
      Map.of("x", "longitude", "y", "latitude", "z", "height");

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
      case JsonArray items ->
          new ArrayList<>(items.asList().stream().map(Values::decodeValue).toList());
      case JsonObject typed -> decodeTyped(typed.keySet().iterator().next(), typed);
      default -> null;
    };
  }

  private static Object decodeTyped(String type, JsonObject typed) {
    if (type.equals("map")) {
      return decode(typed.getAsJsonObject(type));
    } else if (type.equals("point")) {
      return decodePoint(typed.getAsJsonObject(type));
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
      case "date-time" ->
          text.endsWith("]") ? ZonedDateTime.parse(text) : OffsetDateTime.parse(text);
      case "duration" -> decodeDuration(text);
      default -> throw new Unsendable(type);
    };
  }

  /** A point is a map, in which even the order of the keys counts, so the engine makes it. */
  private static Object decodePoint(JsonObject json) {
    Map<String, Object> fields = decode(json);
    fields.values().removeIf(Objects::isNull);
    return new CypherPointFunction().execute(new Object[] {fields}, null);
  }

  /** The engine's own parser is under test, so Java's reads the two halves. */
  private static CypherDuration decodeDuration(String text) {
    String[] halves = text.split("T");
    try {
      Period date = halves[0].equals("P") ? Period.ZERO : Period.parse(halves[0]);
      Duration time = halves.length == 1 ? Duration.ZERO : Duration.parse("PT" + halves[1]);
      long months = date.toTotalMonths();
      return new CypherDuration(months, date.getDays(), time.getSeconds(), time.getNano());
    } catch (DateTimeParseException tooLong) {
      throw new Unsendable("duration");
    }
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
      case RID it -> encode(it.toString());
      case Identifiable it -> encode(it.getRecord());
      case Map<?, ?> it -> mapOrPoint(it);
      case Iterable<?> items -> list(items);
      case CypherDate it -> encode(it.getValue());
      case CypherLocalTime it -> encode(it.getValue());
      case CypherTime it -> encode(it.getValue());
      case CypherLocalDateTime it -> encode(it.getValue());
      case CypherDateTime it -> encode(it.getValue());
      case OffsetDateTime it -> encode(it.toZonedDateTime());
      case Instant it -> encode(it.atZone(ZoneOffset.UTC));
      case Date it -> encode(it.toInstant());
      case LocalDate it -> typed("date", it.toString());
      case LocalTime it -> typed("local-time", DateTimeFormatter.ISO_LOCAL_TIME.format(it));
      case OffsetTime it -> typed("time", DateTimeFormatter.ISO_OFFSET_TIME.format(it));
      case LocalDateTime it ->
          typed("local-date-time", DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(it));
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

  /** A point is a map that names its reference system and has at least two coordinates. */
  private static JsonObject mapOrPoint(Map<?, ?> map) {
    Object srid = map.get("srid");
    for (var system : REFERENCE_SYSTEMS.entrySet()) {
      if (!(srid instanceof Number) && system.getValue().equals(map.get("crs"))) {
        srid = system.getKey();
      }
    }
    JsonObject point = new JsonObject();
    GEOGRAPHIC_AXES.forEach((axis, alias) -> {
      if (map.get(map.get(axis) instanceof Number ? axis : alias) instanceof Number coordinate) {
        point.add(axis, encode(coordinate.doubleValue()));
      }
    });
    if (map.containsKey("crs") && srid instanceof Number && point.has("x") && point.has("y")) {
      point.add("srid", encode(srid));
      return typed("point", point);
    }
    return typed("map", object(map));
  }

  private static JsonObject duration(CypherDuration it) {
    BigDecimal fraction = BigDecimal.valueOf(it.getNanosAdjustment(), 9);
    String seconds = fraction.add(BigDecimal.valueOf(it.getSeconds())).toPlainString();
    return typed("duration", "P" + it.getMonths() + "M" + it.getDays() + "DT" + seconds + "S");
  }
}
