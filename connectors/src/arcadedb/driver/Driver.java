import com.arcadedb.Constants;
import com.arcadedb.GlobalConfiguration;
import com.arcadedb.database.Database;
import com.arcadedb.database.DatabaseFactory;
import com.arcadedb.graph.olap.GraphAnalyticalViewRegistry;
import com.arcadedb.query.sql.executor.Result;
import com.arcadedb.query.sql.executor.ResultSet;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Serves ArcadeDB's engine through gdbfuzz's driver protocol. */
public final class Driver {
  private static final String CYPHER = "opencypher";
  /** A row of one element is that element itself, and has the column's name under this key. */
  private static final String COLUMN_OF_ELEMENT = "_projectionName";
  /** This option is no setting. It makes and drops a view that the planner then prefers. */
  private static final String VIEW = "analyticalView";
  private static final List<String> CAPABILITIES =
      List.of("connections", "transactions", "overlap", "reopen", "files", "options", "explain");

  private final PrintStream replies;
  /** A transaction belongs to its thread, so each connection has one. */
  private final Map<Long, ExecutorService> connections = new HashMap<>();
  private final Map<GlobalConfiguration, Object> usualSettings = new HashMap<>();
  private DatabaseFactory factory;
  private volatile Database database;

  private Driver(PrintStream replies) {
    this.replies = replies;
  }

  public static void main(String[] arguments) throws Exception {
    Driver driver = new Driver(System.out);
    // The engine logs to the standard output.
    System.setOut(System.err);
    // Its own configuration would also write a log into the working directory.
    System.setProperty("java.util.logging.config.file", "/dev/null");
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      JsonObject request = JsonParser.parseString(line).getAsJsonObject();
      if (request.has("connection")) {
        long number = request.get("connection").getAsLong();
        driver.connections
            .computeIfAbsent(number, ignored -> Executors.newSingleThreadExecutor())
            .execute(() -> driver.answer(request));
      } else {
        driver.answer(request);
      }
    }
    Runtime.getRuntime().halt(0);
  }

  private void answer(JsonObject request) {
    JsonObject reply = new JsonObject();
    try {
      serve(request, reply);
    } catch (Throwable error) {
      reply = new JsonObject();
      reply.add("error", describe(error));
    }
    reply.add("id", request.get("id"));
    byte[] line = (Values.text(reply) + "\n").getBytes(StandardCharsets.UTF_8);
    replies.write(line, 0, line.length);
    replies.flush();
  }

  private void serve(JsonObject request, JsonObject reply) throws Exception {
    switch (request.get("request").getAsString()) {
      case "hello" -> greet(request, reply);
      case "reset" -> reset();
      case "reopen" -> {
        closeConnections();
        database.close();
        database = factory.open();
        awaitViews();
      }
      case "begin" -> database.begin();
      case "commit" -> database.commit();
      case "rollback" -> database.rollback();
      case "configure" -> configure(request.getAsJsonObject("option"));
      case "explain" -> explain(request, reply);
      default -> execute(request, reply);
    }
  }

  private void greet(JsonObject request, JsonObject reply) {
    set("arcadedb.opencypher.loadCsv.allowRemoteUrls", "false");
    set("arcadedb.opencypher.loadCsv.importDirectory", request.get("files").getAsString());
    for (var option : request.getAsJsonObject("options").entrySet()) {
      if (!set(option.getKey(), option.getValue().getAsString())) {
        throw new IllegalArgumentException("ArcadeDB has no setting " + option.getKey());
      }
    }
    factory = new DatabaseFactory(Path.of(request.get("store").getAsString(), "graph").toString());
    database = factory.exists() ? factory.open() : factory.create();
    reply.addProperty("protocol", 1);
    reply.addProperty("engine", "ArcadeDB");
    reply.addProperty("version", Constants.getRawVersion());
    reply.add("capabilities", Values.encode(CAPABILITIES));
  }

  /** Says whether this release has the setting. */
  private static boolean set(String key, String value) {
    GlobalConfiguration setting = GlobalConfiguration.findByKey(key);
    if (setting != null) {
      setting.setValue(value);
    }
    return setting != null;
  }

  /** A setting that this release lacks is passed over. */
  private void configure(JsonObject option) {
    String name = option.get("name").getAsString();
    String value = option.get("value").getAsString();
    GlobalConfiguration setting = GlobalConfiguration.findByKey(name);
    if (setting != null) {
      usualSettings.putIfAbsent(setting, setting.getValue());
      setting.setValue(value);
    } else if (name.equals(VIEW) && value.equals("true")) {
      String create = "CREATE GRAPH ANALYTICAL VIEW IF NOT EXISTS v UPDATE MODE SYNCHRONOUS";
      database.command("sql", create).close();
      awaitViews();
    } else if (name.equals(VIEW)) {
      database.command("sql", "DROP GRAPH ANALYTICAL VIEW IF EXISTS v").close();
    }
  }

  /** A view is built in the background, and a case must not depend on how long that takes. */
  private void awaitViews() {
    for (var view : GraphAnalyticalViewRegistry.getAll(database).values()) {
      view.awaitReady(1, TimeUnit.MINUTES);
    }
  }

  /** An index also declares its property, so only a new database has no schema. */
  private void reset() throws Exception {
    closeConnections();
    usualSettings.forEach(GlobalConfiguration::setValue);
    database.drop();
    database = factory.create();
  }

  private void closeConnections() throws Exception {
    for (ExecutorService connection : connections.values()) {
      connection.submit(this::rollBack).get();
      connection.shutdown();
    }
    connections.clear();
  }

  private void rollBack() {
    if (database.isOpen() && database.isTransactionActive()) {
      database.rollbackAllNested();
    }
  }

  private ResultSet run(String prefix, JsonObject request) {
    String statement = prefix + request.get("statement").getAsString();
    // The engine looks in its import folder only for a bare name, and takes a URL as absolute.
    statement = statement.replace("FROM 'file:///", "FROM '");
    Map<String, Object> parameters = Values.decode(request.getAsJsonObject("parameters"));
    return database.command(CYPHER, statement, parameters);
  }

  /** As the server's protocols do, this leaves it to the engine to commit a lone statement. */
  private void execute(JsonObject request, JsonObject reply) {
    List<String> columns = List.of();
    JsonArray rows = new JsonArray();
    try (ResultSet results = run("", request)) {
      while (results.hasNext()) {
        Result result = results.next();
        if (result.isElement() && result.getMetadata(COLUMN_OF_ELEMENT) instanceof String name) {
          columns = List.of(name);
          rows.add(Values.encode(List.of(result.toElement())));
          continue;
        }
        if (rows.isEmpty()) {
          columns = List.copyOf(result.getPropertyNames());
        }
        rows.add(Values.encode(columns.stream().map(result::<Object>getProperty).toList()));
      }
    } catch (RuntimeException | StackOverflowError error) {
      rollBack();
      throw error;
    }
    reply.add("columns", Values.encode(columns));
    reply.add("rows", rows);
  }

  private void explain(JsonObject request, JsonObject reply) {
    try (ResultSet results = run("EXPLAIN ", request)) {
      String plan = results.getExecutionPlan().map(it -> it.prettyPrint(0, 2)).orElse("");
      var rows = Plan.lines(plan).stream().map(List::of).toList();
      reply.add("columns", Values.encode(List.of("plan")));
      reply.add("rows", Values.encode(rows));
    }
  }

  /** The engine wraps an error in others that repeat the statement, so the innermost one counts. */
  private static JsonObject describe(Throwable thrown) {
    Throwable cause = thrown;
    while (cause.getCause() != null && isWrapper(cause)) {
      cause = cause.getCause();
    }
    JsonObject error = new JsonObject();
    String code = cause.getClass().getSimpleName();
    error.addProperty("code", code);
    error.addProperty("message", cause.getMessage() == null ? code : cause.getMessage());
    if (cause instanceof Values.Unsendable) {
      error.addProperty("kind", "limit");
    }
    return error;
  }

  private static boolean isWrapper(Throwable error) {
    String message = String.valueOf(error.getMessage());
    return message.startsWith("Error ")
        || message.startsWith("Failed to parse Cypher query: ")
        || message.equals(error.getCause().toString());
  }
}
