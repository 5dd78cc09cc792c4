# The embedded stack on a manual clock, for a test suite to attach to.
services:
  duework:
    build: .
    command: ["--clock", "2026-10-24T14:00:00Z"]
    environment:
      DUEWORK_TOKEN: ${DUEWORK_TOKEN:?Set DUEWORK_TOKEN to 8 or more letters and digits}
    ports: ["127.0.0.1:8600:8600"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    init: true
