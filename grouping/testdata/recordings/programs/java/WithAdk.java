import com.google.adk.agents.LlmAgent;
import com.google.adk.agents.RunConfig;
import com.google.adk.models.BaseLlm;
import com.google.adk.models.BaseLlmConnection;
import com.google.adk.models.LlmRequest;
import com.google.adk.models.LlmResponse;
import com.google.adk.models.chat.ChatCompletionsHttpClient;
import com.google.adk.runner.InMemoryRunner;
import com.google.adk.tools.AgentTool;
import com.google.adk.tools.FunctionTool;
import com.google.genai.types.Content;
import com.google.genai.types.HttpOptions;
import com.google.genai.types.Part;
import com.google.genai.types.Schema;
import io.reactivex.rxjava3.core.Flowable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/** A Google ADK agent, with another as one of its tools. */
public class WithAdk {
  /** ADK's own client for OpenAI-compatible servers, as a model. */
  static class Compatible extends BaseLlm {
    final ChatCompletionsHttpClient client =
        new ChatCompletionsHttpClient(HttpOptions.builder().baseUrl(Scenario.BASE_URL).build());

    Compatible() {
      super(Scenario.MODEL);
    }

    @Override
    public Flowable<LlmResponse> generateContent(LlmRequest request, boolean stream) {
      return client.complete(request, stream).retry(1);
    }

    @Override
    public BaseLlmConnection connect(LlmRequest request) {
      throw new UnsupportedOperationException();
    }
  }

  public static Map<String, Object> stock_level(String item) {
    return Map.of("item", item, "left", Scenario.stockLevel(item).left());
  }

  public static Map<String, Object> opening_hours(String branch) {
    return Map.of("hours", Scenario.openingHours(branch));
  }

  static UnaryOperator<String> start(Scenario.Chat chat) {
    Schema input = Schema.builder().type("OBJECT")
        .properties(Map.of("question", Schema.builder().type("STRING").build())).required(List.of("question")).build();
    LlmAgent specialist = LlmAgent.builder().name("ask_specialist").description("Ask about a repair.")
        .model(new Compatible()).instruction(chat.prompt("specialist")).inputSchema(input).build();
    LlmAgent agent = LlmAgent.builder().name("assistant").model(new Compatible()).instruction(chat.prompt("assistant"))
        .tools(FunctionTool.create(WithAdk.class, "stock_level"), FunctionTool.create(WithAdk.class, "opening_hours"),
            AgentTool.create(specialist))
        .build();
    InMemoryRunner runner = new InMemoryRunner(agent, "tarn");
    runner.sessionService().createSession("tarn", "customer", Map.of(), chat.id).blockingGet();
    UnaryOperator<String> send = question -> {
      Content message = Content.fromParts(Part.fromText(question));
      return runner.runAsync("customer", chat.id, message, RunConfig.builder().build()).blockingLast().stringifyContent();
    };
    // A thread for each request, as in a server: ADK leaves its span current on the caller's thread.
    return question -> CompletableFuture.supplyAsync(() -> send.apply(question), task -> new Thread(task).start()).join();
  }

  public static void main(String[] arguments) throws Exception {
    try (var otel = Scenario.telemetry()) {
      Scenario.play(WithAdk::start);
      Thread.sleep(1000); // spans end after the reply has arrived
    }
    System.exit(0);
  }
}
