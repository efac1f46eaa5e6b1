import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.core.JsonValue;
import com.openai.helpers.ChatCompletionAccumulator;
import com.openai.models.FunctionDefinition;
import com.openai.models.FunctionParameters;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.chat.completions.ChatCompletionMessage;
import com.openai.models.chat.completions.ChatCompletionMessageFunctionToolCall;
import com.openai.models.chat.completions.ChatCompletionStreamOptions;
import com.openai.models.chat.completions.ChatCompletionToolMessageParam;
import io.opentelemetry.instrumentation.openai.v1_1.OpenAITelemetry;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A tool loop on the OpenAI client, wrapped by the official instrumentation. */
public class WithOpenAi {
  record Item(String item) {}

  record Branch(String branch) {}

  static FunctionDefinition tool(String name, String parameter) {
    var schema = FunctionParameters.builder().putAdditionalProperty("type", JsonValue.from("object"))
        .putAdditionalProperty("properties", JsonValue.from(Map.of(parameter, Map.of("type", "string"))));
    return FunctionDefinition.builder().name(name).parameters(schema.build()).build();
  }

  static ChatCompletionToolMessageParam use(ChatCompletionMessageFunctionToolCall call) {
    var result = ChatCompletionToolMessageParam.builder().toolCallId(call.id());
    return call.function().name().equals("stock_level")
        ? result.contentAsJson(Scenario.stockLevel(call.function().arguments(Item.class).item())).build()
        : result.content(Scenario.openingHours(call.function().arguments(Branch.class).branch())).build();
  }

  static ChatCompletionMessage complete(OpenAIClient client, ChatCompletionCreateParams request, boolean stream) {
    if (!stream) {
      return client.chat().completions().create(request).choices().get(0).message();
    }
    var usage = ChatCompletionStreamOptions.builder().includeUsage(true).build();
    var whole = ChatCompletionAccumulator.create();
    try (var chunks = client.chat().completions().createStreaming(request.toBuilder().streamOptions(usage).build())) {
      chunks.stream().forEach(whole::accumulate);
    }
    return whole.chatCompletion().choices().get(0).message();
  }

  static UnaryOperator<String> start(Scenario.Chat chat, OpenAIClient client) {
    var history = ChatCompletionCreateParams.builder().model(Scenario.MODEL).addSystemMessage(chat.prompt("assistant"))
        .addFunctionTool(tool("stock_level", "item")).addFunctionTool(tool("opening_hours", "branch"));
    return question -> {
      history.addUserMessage(question);
      ChatCompletionMessage message;
      do {
        message = complete(client, history.build(), chat.turn.has("stream"));
        history.addMessage(message);
        message.toolCalls().orElse(List.of()).forEach(call -> history.addMessage(use(call.asFunction())));
      } while (!message.toolCalls().orElse(List.of()).isEmpty());
      if (chat.turn.has("title")) {
        var title = ChatCompletionCreateParams.builder().model(Scenario.MODEL).addSystemMessage(chat.prompt("title"));
        complete(client, title.addUserMessage(question).build(), false);
      }
      return message.content().orElseThrow();
    };
  }

  public static void main(String[] arguments) throws Exception {
    try (var otel = Scenario.telemetry()) {
      OpenAIClient plain = OpenAIOkHttpClient.builder().baseUrl(Scenario.BASE_URL).apiKey("none")
          .putHeader("Connection", "close").build(); // the mock model keeps no connection alive
      OpenAIClient client = OpenAITelemetry.builder(otel).setCaptureMessageContent(true).build().wrap(plain);
      Scenario.play(chat -> chat.inSession(otel, start(chat, client)));
    }
    System.exit(0);
  }
}
