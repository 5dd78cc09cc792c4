"""A function's access to the outside world: settings, time, threads, AWS clients, queues, secrets and telemetry."""
