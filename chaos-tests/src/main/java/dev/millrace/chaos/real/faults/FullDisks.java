package dev.millrace.chaos.real.faults;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.UncheckedExecutionException;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.real.load.Ledger;
import dev.millrace.chaos.real.load.Payload;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicSpec;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import io.grpc.StatusRuntimeException;
import java.util.List;
import java.util.Optional;

/** Another program takes the last block of a volume. Writes must be refused, and reads and deletions must go on. */
final class FullDisks {
    private static final String DOOMED_TOPIC = "chaos-doomed";

    private FullDisks() {}

    static void fill(Scene scene, List<Node> victims) {
        Stage stage = scene.stage();
        Node asked = victims.get(0);
        scene.say(victims);
        scene.cluster().createTopic(TopicSpec.named(DOOMED_TOPIC).partitions(1));
        stage.require("a new topic takes a record", () -> produce(asked).map(Throwable::toString));

        for (Node victim : victims) {
            if (!victim.disk().fill()) {
                scene.discount("the disk of " + victim + " could not be filled");
            }
        }
        scene.hold();
        if (victims.equals(scene.allNodes())) {
            stage.require("full disks refuse a record as DISK_FULL", () -> whyNotRefused(asked));
        }
        stage.require("reads work on a full disk", () -> whyNoReads(asked));
        stage.require("a topic can be deleted on a full disk", () -> whyNotDeleted(scene));
        victims.forEach(victim -> victim.disk().makeRoom());
    }

    private static Optional<Throwable> produce(Node node) {
        try {
            Futures.getUnchecked(node.api().produce(DOOMED_TOPIC, 0, Payload.of(0)));
            return Optional.empty();
        } catch (UncheckedExecutionException e) {
            return Optional.ofNullable(e.getCause());
        }
    }

    private static Optional<String> whyNotRefused(Node node) {
        Optional<Throwable> failure = produce(node);
        boolean refused = failure.flatMap(ApiErrors::errorOf)
                .filter(error -> error.getReason().equals(ErrorCode.DISK_FULL.name()) && !error.getOutcomeUnknown())
                .isPresent();
        return refused
                ? Optional.empty()
                : Optional.of(failure.map(Throwable::toString).orElse("it was acknowledged"));
    }

    private static Optional<String> whyNoReads(Node node) {
        try {
            for (int partition = 0; partition < Ledger.PARTITIONS; partition++) {
                if (node.api().fetch(Ledger.TOPIC, partition, 0).getRecordsCount() == 0) {
                    return Optional.of("partition " + partition + " gave no record");
                }
            }
            return Optional.empty();
        } catch (StatusRuntimeException e) {
            return Optional.of(e.toString());
        }
    }

    private static Optional<String> whyNotDeleted(Scene scene) {
        try (Millrace millrace = scene.cluster().connect()) {
            millrace.admin().deleteTopic(DOOMED_TOPIC).await();
            return Optional.empty();
        } catch (MillraceException e) {
            // An earlier try, whose outcome was unknown, may have deleted it.
            return e instanceof MillraceException.UnknownTopic ? Optional.empty() : Optional.of(e.toString());
        }
    }
}
