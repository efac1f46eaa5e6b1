//go:build !nokafka

package main

import "github.com/open-telemetry/opentelemetry-collector-contrib/receiver/kafkareceiver"

// The Kafka receiver brings in cloud SDKs that take long to compile, so a build can leave it out.
func init() { receiverFactories = append(receiverFactories, kafkareceiver.NewFactory()) }
