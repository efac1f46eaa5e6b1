apiVersion: v2
name: collector-evaluator
description: Scores production chats from their OpenTelemetry spans.
type: application
version: 0.1.0
# The default image tag, and the version that the Dockerfile stamps unless it is given another.
appVersion: dev
