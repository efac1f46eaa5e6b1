package replicas

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

func TestKafkaOffsetsFollowAcknowledgements(t *testing.T) {
	jars, otelcol := os.Getenv("KAFKA_JARS"), os.Getenv("OTELCOL")
	if jars == "" || otelcol == "" {
		t.Skip("needs Kafka and a Collector: run make test-kafka")
	}
	kafka := startKafka(t, jars)
	database := apptest.Database(t)
	proxy := pgtest.NewProxy(t, database)
	f := startFleet(t, 3, apptest.Options{DatabaseURL: proxy.URL(), Config: fleetConfig(judgetest.Start(t, judgetest.Agreeable))})
	balancer := startBalancer(t, f)
	startCollector := func() (kill func()) {
		cmd := exec.Command(otelcol, "--config", apptest.Path("deploy/otel-collector-kafka.yaml"),
			"--config", apptest.File(t, "quiet.yaml", "service: {telemetry: {metrics: {level: none}}}"))
		cmd.Env = []string{"KAFKA_BROKER=" + kafka.address, "EVALUATOR_OTLP_URL=" + balancer.URL}
		return startLogged(t, cmd)
	}
	spec := chats(1, 30)
	messages := scattered(spec)
	third := len(messages) / 3

	killCollector := startCollector()
	kafka.produce(messages[:third])
	kafka.awaitCommitted(third)

	// While the replicas refuse, no offset moves, so a Collector that dies takes nothing with it.
	proxy.Cut()
	kafka.produce(messages[third : 2*third])
	awaitCount(t, "refusals", &f.refused, 3)
	time.Sleep(3 * time.Second) // three of the Collector's commit intervals
	if committed := kafka.ask("committed"); committed != fmt.Sprint(third) {
		t.Fatalf("%s messages are committed, but only %d were acknowledged", committed, third)
	}
	killCollector()
	proxy.Restore()
	startCollector()
	kafka.awaitCommitted(2 * third)

	balancer.killFirst.Store(true)
	kafka.produce(messages[2*third:])
	kafka.awaitCommitted(len(messages))
	if status, _ := f.replicas[0].Get("/healthz"); status != 0 {
		t.Error("the replica was not killed")
	}
	expectRowsOfOneReplica(t, apptest.Connect(t, database), spec)
}

// balancer passes requests to the replicas in rotation, dead or alive.
type balancer struct {
	*httptest.Server
	// killFirst has the first replica die between storing a request and being heard to say so.
	killFirst atomic.Bool
}

func startBalancer(t *testing.T, f *fleet) *balancer {
	b := &balancer{}
	var turn atomic.Int64
	b.Server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: f.addresses[int(turn.Add(1))%len(f.addresses)].Load().(string)})
		},
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				f.refused.Add(1)
			} else if response.Request.URL.Host == f.addresses[0].Load() && b.killFirst.CompareAndSwap(true, false) {
				f.kill(0)
				return io.ErrUnexpectedEOF
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(b.Close)
	return b
}

// kafkaBroker is a running testdata/kafka/Broker.java.
type kafkaBroker struct {
	t        *testing.T
	address  string
	commands io.Writer
	answers  *bufio.Reader
}

func startKafka(t *testing.T, jars string) *kafkaBroker {
	t.Helper()
	address := apptest.UnusedAddress(t)
	cmd := exec.Command("java", "-XX:TieredStopAtLevel=1", "-cp", filepath.Join(jars, "*"), "testdata/kafka/Broker.java", t.TempDir(), address, apptest.UnusedAddress(t))
	commands, errIn := cmd.StdinPipe()
	answers, errOut := cmd.StdoutPipe()
	if err := cmp.Or(errIn, errOut); err != nil {
		t.Fatal(err)
	}
	startLogged(t, cmd)
	k := &kafkaBroker{t, address, commands, bufio.NewReader(answers)}
	k.awaitCommitted(0)
	return k
}

func (k *kafkaBroker) ask(command string) string {
	k.t.Helper()
	_, errWrite := fmt.Fprintln(k.commands, command)
	answer, errRead := k.answers.ReadString('\n')
	if err := cmp.Or(errWrite, errRead); err != nil {
		k.t.Fatalf("the broker has stopped: %v", err)
	}
	return strings.TrimSpace(answer)
}

func (k *kafkaBroker) produce(messages []workload.Request) {
	k.t.Helper()
	for _, message := range messages {
		k.ask("send " + base64.StdEncoding.EncodeToString(message.Body))
	}
}

func (k *kafkaBroker) awaitCommitted(want int) {
	k.t.Helper()
	apptest.Eventually(k.t, func() error {
		if got := k.ask("committed"); got != fmt.Sprint(want) {
			return fmt.Errorf("%s messages are committed, want %d", got, want)
		}
		return nil
	})
}

// startLogged runs a program until it is killed or the test ends, and shows its log if the test fails.
func startLogged(t *testing.T, cmd *exec.Cmd) (kill func()) {
	t.Helper()
	var log strings.Builder
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	t.Cleanup(func() {
		if kill(); t.Failed() {
			t.Logf("the log of %s:\n%s", cmd.Path, &log)
		}
	})
	return kill
}
