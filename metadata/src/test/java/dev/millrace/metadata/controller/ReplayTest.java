package dev.millrace.metadata.controller;

import static dev.millrace.metadata.controller.Story.topic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.millrace.metadata.ClusterLimits;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.CommittedMetadata;
import dev.millrace.metadata.state.PartitionCounts;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.BrokenInvariant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;

/** The entries that decisions make, as other nodes apply them. */
class ReplayTest {
    @Property(tries = 100, seed = "1")
    @Tag("A19")
    void aSnapshotAndTheTailEqualAFullReplay(@ForAll long seed) {
        Random random = new Random(seed);
        Story story = history(random);
        List<ByteString> log = story.entries;
        int snapshotEnd = 1 + random.nextInt(log.size());

        CommittedMetadata full = checked();
        feed(full, log, snapshotEnd, random);
        Iterable<ByteString> snapshot = full.snapshot();
        feed(full, log, log.size(), random); // the chunks are made later, and must not see this

        CommittedMetadata restored = checked();
        feed(restored, log, random.nextInt(snapshotEnd), random);
        restored.restore(chunks(snapshot));
        restored.publish(snapshotEnd);
        feed(restored, log, log.size(), random);

        assertThat(restored.state()).isEqualTo(full.state());
        assertThat(chunks(restored.snapshot())).isEqualTo(chunks(full.snapshot()));
        assertThat(full.image()).isEqualTo(story.state.image().withEnd(log.size()));
        assertThat(full.state().index().counts()).isEqualTo(recount(full.state()));
        assertThat(full.state().index().watchlists().offline()).hasSize((int) full.image().topics().stream()
                .flatMap(topic -> topic.partitions().stream())
                .filter(p -> p.leader() == PartitionState.NO_LEADER)
                .count());
    }

    @Example
    void aLargeSnapshotComesInSeveralChunks() {
        Story story = new Story(3);
        List.of("a", "b", "c").forEach(name -> story.create(topic(name, 12_000, 3)));
        CommittedMetadata source = new CommittedMetadata();
        story.entries.forEach(source::apply);
        source.publish(9);

        List<ByteString> chunks = chunks(source.snapshot());
        CommittedMetadata copy = new CommittedMetadata();
        copy.restore(chunks);
        copy.publish(9);
        assertThat(chunks).hasSizeGreaterThan(1);
        assertThat(copy.state().equals(source.state())).isTrue();
    }

    @Example
    @Tag("A19")
    void aNodeTooOldForTheClusterSaysSo() {
        ByteString entry = Records.pack(List.of(Records.formatLevel(Records.FORMAT_LEVEL + 1)));
        assertThatThrownBy(() -> new CommittedMetadata().apply(entry))
                .isInstanceOf(BrokenInvariant.class)
                .hasMessageContaining("upgrade this node");
    }

    @Example
    @Tag("A19")
    void aRecordThatCannotBeReplayedNeverReachesTheLog() {
        Story story = new Story(1);
        Draft draft = new Draft(story.state);
        assertThatThrownBy(() -> draft.add(Records.topicDeleted(story.newId()))).isInstanceOf(BrokenInvariant.class);
        assertThat(draft.entries()).isEmpty();
    }

    @Example
    @Tag("A19")
    void aChangeThatTakesSeveralEntriesIsSafeAfterEach() {
        Story story = new Story(2);
        story.create(topic("wide", ClusterLimits.BATCH_PARTITIONS_MAX + 1, 2));
        story.fence(2);
        int before = story.entries.size();
        story.setLiveDefault("min.insync.replicas", "1");
        assertThat(story.entries).hasSize(before + 2);

        CommittedMetadata node = new CommittedMetadata();
        for (ByteString entry : story.entries) {
            node.apply(entry);
            node.publish(node.image().end() + 1);
            assertThat(node.image().topics().stream()
                            .filter(t -> t.settings().minInSyncReplicas(2) == 1)
                            .flatMap(t -> t.partitions().stream())
                            .allMatch(p -> p.eligible().isEmpty()))
                    .isTrue();
        }
        assertThat(node.image().topic("wide").settings().minInSyncReplicas(2)).isEqualTo(1);
    }

    private static Story history(Random random) {
        Story story = new Story(4);
        for (int step = 0; step < 60; step++) {
            String name = "t" + random.nextInt(5);
            int nodeId = 1 + random.nextInt(4);
            switch (random.nextInt(14)) {
                case 0, 1 ->
                    story.create(topic(name, 1 + random.nextInt(4), 1 + random.nextInt(3))
                            .putSettings("retention.ms", "5"));
                case 2 -> story.grow(name, random.nextInt(8));
                case 3 -> story.delete(name);
                case 4 -> story.fence(nodeId);
                case 5 -> story.restartAfterCrash(nodeId);
                case 6 -> story.restartCleanly(nodeId);
                case 7 -> story.restartWiped(nodeId);
                case 8 -> story.disk(List.of(DiskHealth.values()).get(random.nextInt(4)), nodeId);
                case 9 -> story.alter(name, "min.insync.replicas", Integer.toString(nodeId));
                case 10 -> story.setLiveDefault("durability", random.nextBoolean() ? "synced" : "replicated");
                case 11 ->
                    story.state.index().watchlists().displaced().forEach(id -> {
                        if (story.partition(id).leader() != PartitionState.NO_LEADER) {
                            story.send(story.proposal(id, story.partition(id).replicas()));
                            story.beginHandOver(id);
                        }
                    });
                case 12 ->
                    story.state.index().watchlists().offline().forEach(id -> {
                        story.report(id, nodeId, 0, 1);
                        story.demandLeader(id);
                    });
                default -> story.setDefaults(Map.of("min.insync.replicas", Integer.toString(nodeId)));
            }
        }
        return story;
    }

    /** Applies entries up to {@code end}, in runs of any length. */
    private static void feed(CommittedMetadata metadata, List<ByteString> log, int end, Random random) {
        for (int offset = (int) metadata.image().end(); offset < end; offset++) {
            metadata.apply(log.get(offset));
            if (offset + 1 == end || random.nextInt(4) == 0) {
                metadata.publish(offset + 1L);
            }
        }
    }

    private static CommittedMetadata checked() {
        CommittedMetadata metadata = new CommittedMetadata();
        metadata.watch(ReplayTest::assertListsExactlyWhatChanged);
        return metadata;
    }

    private static void assertListsExactlyWhatChanged(MetadataChange change) {
        List<PartitionId> changed = new ArrayList<>();
        for (Topic topic : change.after().topics()) {
            Topic old = change.before().topic(topic.id());
            for (int index = 0; index < topic.partitions().size(); index++) {
                if (old == null
                        || !old.settings().equals(topic.settings())
                        || !topic.partition(index).equals(old.partition(index))) {
                    changed.add(new PartitionId(topic.id(), index));
                }
            }
        }
        assertThat(change.partitions()).containsExactlyInAnyOrderElementsOf(changed);
        assertThat(change.deletedTopics())
                .containsExactlyInAnyOrderElementsOf(change.before().topics().stream()
                        .filter(topic -> change.after().topic(topic.id()) == null)
                        .toList());
    }

    private static PartitionCounts recount(ClusterState state) {
        List<PartitionState> all = state.image().topics().stream()
                .flatMap(t -> t.partitions().stream())
                .toList();
        return new PartitionCounts(all.size(), (int)
                all.stream().filter(p -> !p.isr().equals(p.replicas())).count());
    }

    private static List<ByteString> chunks(Iterable<ByteString> snapshot) {
        List<ByteString> chunks = new ArrayList<>();
        snapshot.forEach(chunks::add);
        return chunks;
    }
}
