"""What a function needs from the world: settings, time, threads, AWS clients, queues and telemetry."""
