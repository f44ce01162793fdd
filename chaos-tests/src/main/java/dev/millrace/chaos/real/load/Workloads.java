package dev.millrace.chaos.real.load;

import static dev.millrace.chaos.real.load.Subject.KEPT;

import com.google.common.util.concurrent.RateLimiter;
import dev.millrace.chaos.real.cluster.ProcessCluster;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.real.cluster.Teardown;
import dev.millrace.chaos.real.load.GroupReads.Seat;
import dev.millrace.chaos.report.Findings;
import dev.millrace.client.Millrace;
import java.util.ArrayList;
import java.util.List;

/** The load of a run. */
public final class Workloads {
    public static final String SDK = "SDK";
    public static final String KAFKA = "Kafka";

    /** For each of the two writers that never retry. */
    private static final double SINGLE_TRIES_PER_SECOND = 30;

    /** Above 1, so that the cold reader catches up. */
    private static final int COLD_READS_PER_WRITE = 4;

    /** For the compacted topic, and for the retained one. */
    private static final double REMOVABLE_PER_SECOND = 100;

    private Workloads() {}

    /** The rate is in records a second, shared between the SDK's producer and Kafka's. */
    public static List<Workload> start(
            ProcessCluster cluster, int rate, Ledger ledger, RunClock clock, Findings findings, Teardown teardown) {
        Millrace sdk = teardown.add(cluster.connect());
        String kafka = cluster.kafkaAddresses();
        return List.of(
                teardown.add(new Writes(SDK, SdkClients.writer(sdk, KEPT), rate / 2.0, ledger, clock, findings)),
                teardown.add(new Writes(KAFKA, KafkaClients.writer(kafka, KEPT), rate / 2.0, ledger, clock, findings)),
                teardown.add(new Writes(
                        "gRPC without retries",
                        new UnaryWriter(cluster.nodes()),
                        SINGLE_TRIES_PER_SECOND,
                        ledger,
                        clock,
                        findings)),
                teardown.add(new Writes(
                        "Kafka without retries",
                        KafkaClients.writerWithoutRetries(kafka),
                        SINGLE_TRIES_PER_SECOND,
                        ledger,
                        clock,
                        findings)),
                teardown.add(new LiveReads("SDK consumer", () -> SdkClients.reader(sdk, KEPT), ledger, findings)),
                teardown.add(new LiveReads("Kafka consumer", () -> KafkaClients.reader(kafka, KEPT), ledger, findings)),
                teardown.add(new ColdReads(
                        "SDK consumer of old records",
                        SdkClients.reader(sdk, KEPT),
                        (double) rate * COLD_READS_PER_WRITE,
                        ledger,
                        findings)),
                teardown.add(new GroupReads("mixed", mixedSeats(sdk, kafka), sdk.admin(), ledger, clock, findings)),
                teardown.add(new GroupReads("classic", classicSeats(kafka), sdk.admin(), ledger, clock, findings)));
    }

    /** For a topic that loses records. */
    public static List<Workload> startOnRemovable(
            ProcessCluster cluster, Ledger ledger, RunClock clock, Findings findings, Teardown teardown) {
        Subject subject = ledger.subject();
        Millrace sdk = teardown.add(cluster.connect());
        String kafka = cluster.kafkaAddresses();
        Writer writer =
                subject == Subject.COMPACTED ? KafkaClients.writer(kafka, subject) : SdkClients.writer(sdk, subject);
        Runnable pace = subject == Subject.BULK ? new Bursts(clock) : RateLimiter.create(REMOVABLE_PER_SECOND)::acquire;
        List<Workload> workloads = new ArrayList<>();
        workloads.add(
                teardown.add(new Writes("producer of " + subject.topic(), writer, pace, ledger, clock, findings)));
        workloads.add(teardown.add(
                new Passes("SDK consumer", SdkClients.reader(sdk, subject), sdk.admin(), ledger, findings)));
        if (subject != Subject.BULK) {
            workloads.add(teardown.add(
                    new Passes("Kafka consumer", KafkaClients.reader(kafka, subject), sdk.admin(), ledger, findings)));
        }
        if (subject == Subject.RETAINED) {
            workloads.add(teardown.add(new Deletions(sdk.admin(), cluster.nodes(), ledger, findings)));
        }
        return workloads;
    }

    private static List<Seat> mixedSeats(Millrace sdk, String kafka) {
        return List.of(
                new Seat("SDK member A", SdkGroupClient.of(sdk)),
                new Seat("SDK member B", SdkGroupClient.of(sdk)),
                new Seat("Kafka member", KafkaGroupClient.ofConsumerProtocol(kafka)));
    }

    private static List<Seat> classicSeats(String kafka) {
        return List.of(
                new Seat("classic member A", KafkaGroupClient.ofClassicProtocol(kafka)),
                new Seat("classic member B", KafkaGroupClient.ofClassicProtocol(kafka)));
    }
}
