package dev.millrace.metadata.settings;

import dev.millrace.proto.Address;

/** Where a node listens unless it is told otherwise. A hundred apart, so that local nodes can count up from each. */
public enum DefaultPorts {
    KAFKA(9092),
    GRPC(9192),
    HTTP(9292),
    PEER(9392);

    private static final String LOOPBACK = "127.0.0.1";

    private final int port;

    DefaultPorts(int port) {
        this.port = port;
    }

    public Address address() {
        return new Address(LOOPBACK, port);
    }

    /** This port of a local node whose Kafka port has been moved. */
    public Address beside(int kafkaPort) {
        return new Address(LOOPBACK, kafkaPort + port - KAFKA.port);
    }
}
