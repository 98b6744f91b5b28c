# The ports that compose.yaml publishes: 443 and 80 only when it is given a domain.
services:
  local:
    ports: ["127.0.0.1:4310:4310"]

  local-and-public:
    ports: ["127.0.0.1:4310:4310", "443:443", "80:80"]
    # Hagaki does not run as root.
    sysctls: { net.ipv4.ip_unprivileged_port_start: 0 }
