package com.example.orders;

import dev.millrace.client.GroupConsumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.Serializer;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.UndecodableRecordException;

/**
 * Prints orders until Ctrl-C, as a member of the group "shipping". Start several, and they share the partitions. Its one
 * optional argument is a node's gRPC address.
 */
public final class ConsumeOrders {
    private static final Serializer<String> TEXT = Serializer.strings();

    private ConsumeOrders() {}

    public static void main(String[] arguments) {
        try (Millrace millrace = Millrace.connect(arguments.length > 0 ? arguments[0] : "127.0.0.1:9192");
                GroupConsumer consumer = millrace.groupConsumer("shipping", "orders")) {
            // Closing waits for the order in hand, commits, and hands the partitions to the other members at once.
            Runtime.getRuntime().addShutdownHook(new Thread(consumer::close));
            consumer.run(ConsumeOrders::ship);
        }
    }

    /** An order is committed only after this returns. If it throws, the group gets that order again. */
    private static void ship(StoredRecord order) {
        try {
            System.out.println(order.key(TEXT) + ": " + order.value(TEXT));
        } catch (UndecodableRecordException e) {
            System.out.println("Skipped: " + e.getMessage());
        }
    }
}
