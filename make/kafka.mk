KAFKA_POM := test/e2e/replicas/testdata/kafka/pom.xml
KAFKA_JARS ?= bin/tools/kafka
KAFKA_OTELCOL ?= bin/tools/otelcol

.PHONY: test-kafka

test-kafka: $(KAFKA_JARS)/installed $(KAFKA_OTELCOL) ## Feed replicas from Kafka through a Collector (needs a JDK and Maven)
	KAFKA_JARS="$(abspath $(KAFKA_JARS))" OTELCOL="$(abspath $(KAFKA_OTELCOL))" go test -count 1 -v -run Kafka ./test/e2e/replicas

$(KAFKA_JARS)/installed: $(KAFKA_POM)
	rm -f $(@D)/*.jar
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory="$(abspath $(@D))"
	touch $@
