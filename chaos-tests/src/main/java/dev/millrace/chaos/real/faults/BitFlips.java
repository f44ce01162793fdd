package dev.millrace.chaos.real.faults;

import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Bytes;
import dev.millrace.chaos.real.cluster.Folders;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.real.load.Ledger;
import dev.millrace.chaos.real.load.Payload;
import dev.millrace.client.Millrace;
import dev.millrace.client.TopicSpec;
import dev.millrace.proto.v1.Topic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** One bit changes in one file while its node is down, so that the node then starts with nothing cached. */
final class BitFlips {
    private static final long LATER_FRAMES_MS = 100;
    private static final String BULKY_TOPIC = "chaos-bulky";
    private static final int BULKY_TOPICS_MAX = 200;

    private BitFlips() {}

    /** In a committed batch of the preferred leader. Recovery takes that a read there has led to a repair. */
    static void inSegment(Scene scene) {
        Topic topic = scene.stage().topic();
        int partition = scene.random().nextInt(Ledger.PARTITIONS);
        Node victim = scene.cluster().node(topic.getPartitions(partition).getReplicas(0));
        long committed =
                scene.ask(() -> victim.api().fetch(Ledger.TOPIC, partition, 0)).getHighWatermark();
        long offset = (long) (scene.random().nextDouble() * committed);
        scene.say(victim + ", offset " + offset + " of partition " + partition);
        scene.cluster().stop(victim);
        scene.discount("its segments lack that offset");
        victim.log(topic.getId(), partition).forEachBatch((batch, segment, position) -> {
            if (batch.endOffset() <= offset) {
                return true;
            }
            FlippedBit flipped = flip(scene, segment, position + scene.random().nextInt(batch.sizeBytes()));
            scene.recoveryNeeds(() -> {
                victim.api().electPreferredLeaders();
                victim.api().fetch(Ledger.TOPIC, partition, offset);
                return flipped.remains() ? Optional.of(flipped + " is not repaired on " + victim) : Optional.empty();
            });
            return false;
        });
        victim.start();
    }

    /** Most of a journal is old frames, so this aims at a record that was acknowledged just before a kill. */
    static void inJournal(Scene scene) {
        Node victim = scene.anyNode();
        scene.say(List.of(victim));
        byte[] recent = Payload.of(scene.stage().ledger().lastAcknowledged());
        scene.stage().clock().sleep(LATER_FRAMES_MS);
        scene.cluster().kill(List.of(victim));
        scene.discount("the journal lacks the record that was aimed at");
        Path journal = victim.dataFolder().resolve("journal");
        int position = Bytes.indexOf(read(journal), recent);
        if (position >= 0) {
            flip(scene, journal, position + scene.random().nextInt(recent.length));
        }
        victim.start();
    }

    static void inSnapshot(Scene scene) {
        Node victim = scene.anyNode();
        bringAboutSnapshot(scene, victim);
        inFile(scene, victim, "metadata/snapshot-[ab]");
    }

    /** In any byte but a zero, since files are padded with those. The pattern is for paths in the data folder. */
    static void inFile(Scene scene, Node victim, String pathPattern) {
        scene.say(List.of(victim));
        scene.cluster().stop(victim);
        scene.discount("it has no such file yet");
        List<Path> files = Folders.files(victim.dataFolder()).stream()
                .filter(file -> victim.dataFolder().relativize(file).toString().matches(pathPattern))
                .toList();
        if (!files.isEmpty()) {
            Path file = scene.pick(files);
            byte[] bytes = read(file);
            int[] inUse = IntStream.range(0, bytes.length)
                    .filter(position -> bytes[position] != 0)
                    .toArray();
            if (inUse.length > 0) {
                flip(scene, file, inUse[scene.random().nextInt(inUse.length)]);
            }
        }
        victim.start();
    }

    private static FlippedBit flip(Scene scene, Path file, long position) {
        FlippedBit flipped = FlippedBit.flip(file, position, scene.random().nextInt(Byte.SIZE));
        scene.confirm(flipped.toString());
        return flipped;
    }

    private static byte[] read(Path file) {
        try {
            return Files.readAllBytes(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** With default settings a snapshot takes megabytes of metadata, so topics with long settings come and go. */
    private static void bringAboutSnapshot(Scene scene, Node node) {
        String replicas =
                IntStream.range(0, 4_500).mapToObj(index -> index + ":1").collect(joining(","));
        TopicSpec bulky = TopicSpec.named(BULKY_TOPIC)
                .replicationFactor(1)
                .setting("leader.replication.throttled.replicas", replicas)
                .setting("follower.replication.throttled.replicas", replicas);
        try (Millrace millrace = scene.cluster().connect()) {
            for (int i = 0; i < BULKY_TOPICS_MAX && !hasSnapshot(node); i++) {
                scene.stage().clock().checkNotCancelled();
                millrace.admin().createTopic(bulky).await();
                millrace.admin().deleteTopic(BULKY_TOPIC).await();
            }
        }
    }

    /** Until the first one, the file is only room set aside. */
    private static boolean hasSnapshot(Node node) {
        byte[] bytes = read(node.dataFolder().resolve("metadata/snapshot-a"));
        return bytes.length > 0 && bytes[0] != 0;
    }
}
