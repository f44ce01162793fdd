package com.example.orders;

import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.Producer;
import dev.millrace.client.Receipt;
import dev.millrace.client.Serializer;
import dev.millrace.client.TopicSpec;
import dev.millrace.client.TypedTopic;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Writes ten orders. Its one optional argument is a node's gRPC address. */
public final class ProduceOrders {
    private static final TypedTopic<String, String> ORDERS =
            new TypedTopic<>("orders", Serializer.strings(), Serializer.strings());

    private ProduceOrders() {}

    public static void main(String[] arguments) {
        try (Millrace millrace = Millrace.connect(arguments.length > 0 ? arguments[0] : "127.0.0.1:9192")) {
            try {
                millrace.admin()
                        .createTopic(TopicSpec.named(ORDERS.name()).partitions(3))
                        .await();
            } catch (MillraceException.TopicExists e) {
                // From an earlier run.
            }

            // Send first and wait afterwards, so that records share batches. Those of one key stay in order.
            Producer producer = millrace.producer();
            List<CompletableFuture<Receipt>> receipts = new ArrayList<>();
            for (int order = 0; order < 10; order++) {
                receipts.add(producer.send(ORDERS, "customer-" + order % 4, "order " + order));
            }
            for (CompletableFuture<Receipt> sent : receipts) {
                Receipt receipt = sent.join();
                System.out.println("Wrote offset " + receipt.offset() + " of " + receipt.partition());
            }
        }
    }
}
