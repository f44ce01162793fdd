package dev.millrace.chaos.real.faults;

import com.google.common.primitives.Bytes;
import dev.millrace.chaos.real.cluster.Folders;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.real.load.Ledger;
import dev.millrace.chaos.real.load.Payload;
import dev.millrace.client.Millrace;
import dev.millrace.client.TopicSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** One bit changes in one file while its node is down. The node then starts with nothing cached. */
final class BitFlips {
    enum Target {
        SEGMENT("logs/.*\\.log"),
        INDEX("logs/.*\\.index"),
        JOURNAL("journal"),
        MANIFEST("manifest-\\d+"),
        CHECKPOINT("checkpoint"),
        IDENTITY("identity"),
        RAFT_LOG("metadata/log"),
        SNAPSHOT("metadata/snapshot-\\d+");

        private final String pathPattern;

        Target(String pathPattern) {
            this.pathPattern = pathPattern;
        }
    }

    private static final int POSITION_TRIES = 1_000_000;
    private static final long SETTLE_MS = 100;
    private static final String BULKY_TOPIC = "chaos-bulky";
    private static final int BULKY_TOPICS_MAX = 200;

    private BitFlips() {}

    /** The victim is a partition's preferred leader, so that readers come upon damage in its log. */
    static void flip(Scene scene, Target target) {
        int partition = scene.random().nextInt(Ledger.PARTITIONS);
        Node victim = scene.cluster()
                .node(scene.stage().topic().getPartitions(partition).getReplicas(0));
        scene.say(List.of(victim));
        if (target == Target.SNAPSHOT) {
            bringAboutSnapshot(scene, victim);
        }
        int recentValue = scene.stage().ledger().lastAcknowledged();
        if (target == Target.JOURNAL) {
            scene.stage().clock().sleep(SETTLE_MS);
            scene.cluster().kill(List.of(victim));
        } else {
            scene.cluster().stop(victim); // Its checkpoint writes the files.
        }

        Path logFolder = victim.logFolder(scene.stage().topic().getId(), partition);
        List<Path> files = filesOf(victim, target).stream()
                .filter(file -> file.startsWith(logFolder) || !file.startsWith(logFolder.getParent()))
                .toList();
        if (files.isEmpty()) {
            scene.discount("it has no such file yet");
        } else {
            Path file = scene.pick(files);
            OptionalLong position =
                    target == Target.JOURNAL ? positionOf(recentValue, file) : positionInUse(scene, file);
            position.ifPresentOrElse(
                    at -> flipAt(scene, target, file, at),
                    () -> scene.discount("nothing in " + file.getFileName() + " is in use"));
        }
        victim.start();
    }

    private static void flipAt(Scene scene, Target target, Path file, long position) {
        FlippedBit flipped = FlippedBit.flip(file, position, scene.random().nextInt(Byte.SIZE));
        scene.say(flipped.toString());
        if (target == Target.SEGMENT) {
            scene.stage().segmentFlips().add(flipped);
        }
    }

    private static List<Path> filesOf(Node node, Target target) {
        return Folders.files(node.dataFolder()).stream()
                .filter(file -> node.dataFolder().relativize(file).toString().matches(target.pathPattern))
                .filter(file -> file.toFile().length() > 0)
                .toList();
    }

    /** Most of a journal is old frames, so aim at a record that was acknowledged just before the kill. */
    private static OptionalLong positionOf(int value, Path journal) {
        try {
            int position = Bytes.indexOf(Files.readAllBytes(journal), Payload.of(value));
            return position < 0 ? OptionalLong.empty() : OptionalLong.of(position);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Any byte but a zero, since files are padded and preallocated with those. */
    private static OptionalLong positionInUse(Scene scene, Path file) {
        try (FileChannel channel = FileChannel.open(file)) {
            ByteBuffer one = ByteBuffer.allocate(1);
            var positions = scene.random()
                    .split()
                    .longs(POSITION_TRIES, 0, channel.size())
                    .iterator();
            while (positions.hasNext()) {
                long position = positions.nextLong();
                if (channel.read(one.clear(), position) == 1 && one.get(0) != 0) {
                    return OptionalLong.of(position);
                }
            }
            return OptionalLong.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** With default settings a snapshot takes megabytes of metadata: topics with long settings come and go. */
    private static void bringAboutSnapshot(Scene scene, Node node) {
        String replicas = String.join(",", Collections.nCopies(8_000, "0:1"));
        TopicSpec bulky = TopicSpec.named(BULKY_TOPIC)
                .replicationFactor(1)
                .setting("leader.replication.throttled.replicas", replicas)
                .setting("follower.replication.throttled.replicas", replicas);
        try (Millrace millrace = scene.cluster().connect()) {
            for (int i = 0; i < BULKY_TOPICS_MAX && !hasSnapshot(node); i++) {
                scene.stage().clock().sleep(0);
                millrace.admin().createTopic(bulky);
                millrace.admin().deleteTopic(BULKY_TOPIC);
            }
        }
    }

    /** By a listing alone, since files come and go under a running node. */
    private static boolean hasSnapshot(Node node) {
        String[] names = node.dataFolder().resolve("metadata").toFile().list();
        return names != null
                && Stream.of(names).anyMatch(name -> ("metadata/" + name).matches(Target.SNAPSHOT.pathPattern));
    }
}
