import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Scope;
import io.opentelemetry.exporter.otlp.http.logs.OtlpHttpLogRecordExporter;
import io.opentelemetry.exporter.otlp.http.trace.OtlpHttpSpanExporter;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.logs.SdkLoggerProvider;
import io.opentelemetry.sdk.logs.export.BatchLogRecordProcessor;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.BatchSpanProcessor;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Plays the scripted user against an application, and checks what that user sees. */
public final class Scenario {
  static final String MODEL = "gpt-4o-mini";
  static final String SERVER_URL = System.getenv("SERVER_URL");
  static final String BASE_URL = System.getenv("OPENAI_BASE_URL");
  static final ObjectMapper JSON = new ObjectMapper();

  /** One conversation, and the script's current turn in it. */
  static final class Chat {
    String id;
    JsonNode prompts;
    volatile JsonNode turn;

    String prompt(String name) {
      return prompts.get(name).asText();
    }

    List<String> passages() {
      List<String> passages = new ArrayList<>();
      turn.path("passages").forEach(passage -> passages.add(passage.asText()));
      return passages;
    }

    /** Encloses each turn in a plain span, for libraries that cannot name a conversation. */
    UnaryOperator<String> inSession(OpenTelemetry otel, UnaryOperator<String> send) {
      return question -> {
        Span span = otel.getTracer("tarn").spanBuilder("turn").setAttribute("session.id", id).startSpan();
        try (Scope ignored = span.makeCurrent()) {
          return send.apply(question);
        } finally {
          span.end();
        }
      };
    }
  }

  public record Stock(String item, int left) {}

  static Stock stockLevel(String item) {
    return new Stock(item, 4);
  }

  static String openingHours(String branch) {
    return branch + ": 09:00 to 18:00";
  }

  /** The global SDK, which exports to the recorder in small batches, so that traces straddle requests. */
  static OpenTelemetrySdk telemetry() {
    Resource resource = Resource.getDefault().toBuilder().put("service.name", "tarn").build();
    var spans = BatchSpanProcessor.builder(spanExporter()).setMaxExportBatchSize(12).build();
    var logExporter = OtlpHttpLogRecordExporter.builder().setEndpoint(SERVER_URL + "/v1/logs").build();
    var logs = BatchLogRecordProcessor.builder(logExporter).setMaxExportBatchSize(25).build();
    return OpenTelemetrySdk.builder()
        .setTracerProvider(SdkTracerProvider.builder().setResource(resource).addSpanProcessor(spans).build())
        .setLoggerProvider(SdkLoggerProvider.builder().setResource(resource).addLogRecordProcessor(logs).build())
        .buildAndRegisterGlobal();
  }

  static OtlpHttpSpanExporter spanExporter() {
    return OtlpHttpSpanExporter.builder().setEndpoint(SERVER_URL + "/v1/traces").build();
  }

  /** Calls start once for each conversation, and its result once for each turn. */
  static void play(Function<Chat, UnaryOperator<String>> start) throws Exception {
    JsonNode plan = JSON.readTree(System.in);
    HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    for (JsonNode conversation : plan.get("conversations")) {
      Chat chat = new Chat();
      chat.id = conversation.get("id").asText();
      chat.prompts = plan.get("prompts");
      UnaryOperator<String> send = start.apply(chat);
      for (JsonNode turn : conversation.get("turns")) {
        chat.turn = turn;
        var body = HttpRequest.BodyPublishers.ofString(turn.toString());
        var request = HttpRequest.newBuilder(URI.create(SERVER_URL + "/turn")).POST(body).build();
        http.send(request, HttpResponse.BodyHandlers.discarding());
        String seen = see(send, turn.get("user").asText());
        if (!seen.equals(turn.path("reply").asText())) {
          System.err.printf("%s: the user saw '%s', not %s%n", chat.id, seen, turn.get("reply"));
          System.exit(1);
        }
      }
    }
  }

  private static String see(UnaryOperator<String> send, String question) {
    try {
      return send.apply(question).strip();
    } catch (Exception error) {
      for (Throwable cause = error; cause != null; cause = cause.getCause()) {
        if (cause.toString().contains("overloaded")) {
          return "";
        }
      }
      error.printStackTrace();
      return error.toString();
    }
  }
}
