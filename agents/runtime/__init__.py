"""Where the app runs: in this process, as a worker on Kafka, or on a local cluster."""
