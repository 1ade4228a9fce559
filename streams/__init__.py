"""Events, topics and Kafka clients."""
