"""The machinery beneath the Faust app: queues, threads, batches and the profiles table."""
