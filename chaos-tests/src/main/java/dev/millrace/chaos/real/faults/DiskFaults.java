package dev.millrace.chaos.real.faults;

import dev.millrace.chaos.real.cluster.Folders;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.proto.v1.QuorumMember;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Disks that lose power, fail, stall or come back empty. */
final class DiskFaults {
    private static final int CANARY_BYTES = 256 << 10;

    private DiskFaults() {}

    /** The processes are frozen first, so that the cut takes them all at one instant and none sees its disk go. */
    static void cutPower(Scene scene, List<Node> victims) {
        scene.say(victims);
        scene.cluster().freeze(victims);
        long inFlight = scene.stage().ledger().pendingCount();
        for (Node victim : victims) {
            writeCanary(victim);
            victim.disk().shutDown();
        }
        scene.cluster().kill(victims);
        victims.forEach(victim -> victim.disk().remount());

        if (victims.stream().anyMatch(victim -> canary(victim).toFile().length() == CANARY_BYTES)) {
            scene.discount("an unsynced file survived");
        } else if (inFlight == 0) {
            scene.discount("no write was in flight");
        } else {
            scene.say(inFlight + " writes in flight; unsynced canary lost");
        }
        victims.forEach(victim -> Folders.delete(canary(victim)));
        scene.holdBriefly();
        scene.cluster().start();
    }

    /** Every read and write fails under the live process, until its Pod is replaced and the volume mounted again. */
    static void fail(Scene scene) {
        Node victim = scene.anyNode();
        scene.say(List.of(victim));
        victim.excuse(true);
        victim.disk().shutDown();
        scene.hold();
        scene.cluster().kill(List.of(victim));
        victim.disk().remount();
        victim.excuse(false);
        victim.start();
    }

    static void stall(Scene scene) {
        Node victim = scene.anyNode();
        scene.say(List.of(victim));
        victim.disk().stall();
        scene.hold();
        scene.hold();
        victim.disk().resume();
    }

    static void wipe(Scene scene) {
        Node victim = scene.anyNode();
        scene.say(List.of(victim));
        String oldStorage = scene.ask(() -> storageId(victim));
        scene.cluster().kill(List.of(victim));
        victim.volume().erase();
        scene.holdBriefly();
        victim.start();
        scene.recoveryNeeds(() -> storageId(victim).equals(oldStorage)
                ? Optional.of("the quorum still counts on the old volume of " + victim)
                : Optional.empty());
    }

    private static String storageId(Node node) {
        return node.api().quorum().getVotersList().stream()
                .filter(voter -> voter.getNodeId() == node.id())
                .map(QuorumMember::getStorageId)
                .findFirst()
                .orElse("");
    }

    private static void writeCanary(Node node) {
        byte[] bytes = new byte[CANARY_BYTES];
        Arrays.fill(bytes, (byte) 1);
        try {
            Files.write(canary(node), bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Path canary(Node node) {
        return node.volume().path().resolve("canary");
    }
}
