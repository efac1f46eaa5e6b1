import io.micrometer.common.KeyValue;
import io.micrometer.observation.ObservationFilter;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.observation.ChatModelObservationContext;
import org.springframework.ai.content.Content;
import org.springframework.ai.observation.ObservabilityHelper;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;

/** Spring AI's ChatClient with tools and chat memory, traced through Spring Boot's Micrometer bridge. */
@EnableAutoConfiguration
public class WithSpringAi {
  /** Spring AI only logs content. The guides of tracing vendors put it on spans with a filter like this. */
  @Bean
  ObservationFilter content() {
    return context -> {
      if (context instanceof ChatModelObservationContext call) {
        call.addHighCardinalityKeyValue(texts("gen_ai.prompt", call.getRequest().getInstructions()));
        List<Generation> results = call.getResponse() == null ? List.of() : call.getResponse().getResults();
        call.addHighCardinalityKeyValue(texts("gen_ai.completion", results.stream().map(Generation::getOutput).toList()));
      }
      return context;
    };
  }

  static KeyValue texts(String key, List<? extends Content> messages) {
    var texts = messages.stream().map(Content::getText).filter(text -> text != null).toList();
    return KeyValue.of(key, ObservabilityHelper.concatenateStrings(texts));
  }

  public record Shop(ChatClient specialist) {
    @Tool(name = "stock_level", description = "Count an item on the shelf.")
    public Scenario.Stock stockLevel(String item) {
      return Scenario.stockLevel(item);
    }

    @Tool(name = "opening_hours", description = "Say when a branch is open.")
    public String openingHours(String branch) {
      return Scenario.openingHours(branch);
    }

    @Tool(name = "ask_specialist", description = "Ask about a repair.")
    public String askSpecialist(String question) {
      return specialist.prompt().user(question).call().content();
    }
  }

  /** The stream also holds what the model says before its tool calls. */
  static String lastMessage(ChatClient.StreamResponseSpec stream) {
    return stream.chatResponse().filter(chunk -> chunk.getResult() != null)
        .bufferUntilChanged(chunk -> chunk.getMetadata().getId()).blockLast().stream()
        .map(chunk -> Objects.toString(chunk.getResult().getOutput().getText(), "")).collect(Collectors.joining());
  }

  static UnaryOperator<String> start(Scenario.Chat chat, ChatClient.Builder builder, ChatMemory memory) {
    Shop shop = new Shop(builder.clone().defaultSystem(chat.prompt("specialist")).build());
    ChatClient titles = builder.clone().defaultSystem(chat.prompt("title")).build();
    builder.defaultSystem(chat.prompt("assistant")).defaultAdvisors(MessageChatMemoryAdvisor.builder(memory).build());
    ChatClient assistant = builder.build();
    return question -> {
      var request = assistant.prompt().user(question).tools(shop).advisors(a -> a.param(ChatMemory.CONVERSATION_ID, chat.id));
      String reply = chat.turn.has("stream") ? lastMessage(request.stream()) : request.call().content();
      if (chat.turn.has("title")) {
        titles.prompt().user(question).advisors(a -> a.param(ChatMemory.CONVERSATION_ID, chat.id)).call().content();
      }
      return reply;
    };
  }

  public static void main(String[] arguments) throws Exception {
    try (var app = SpringApplication.run(WithSpringAi.class,
        "--spring.application.name=tarn",
        "--spring.main.banner-mode=off",
        "--spring.main.web-application-type=none",
        "--spring.reactor.context-propagation=auto",
        "--spring.ai.openai.base-url=" + Scenario.BASE_URL,
        "--spring.ai.openai.api-key=none",
        "--spring.ai.openai.chat.model=" + Scenario.MODEL,
        "--spring.ai.tools.observations.include-content=true",
        "--management.tracing.sampling.probability=1",
        "--management.opentelemetry.tracing.export.otlp.endpoint=" + Scenario.SERVER_URL + "/v1/traces",
        "--management.otlp.metrics.export.enabled=false",
        "--logging.level.root=warn")) {
      Scenario.play(chat -> start(chat, app.getBean(ChatClient.Builder.class), app.getBean(ChatMemory.class)));
    }
    System.exit(0);
  }
}
