package dev.millrace.coordinator.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.group.GroupHost;
import dev.millrace.coordinator.group.TestHost;
import dev.millrace.coordinator.group.TestTopics;
import dev.millrace.coordinator.group.TopicChange;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A group on a simulated coordinator, which counts what it records and can fail over. */
final class Hosted implements GroupHost {
    static final int SESSION_MS = GroupSettings.DEFAULTS.sessionTimeoutMs();

    final TestHost host;
    final TestTopics topics;
    final Simulation simulation;
    ConsumerGroup group;
    int entriesRecorded;
    int uncommitted;

    /** The group's subscriptions when it last said that they had changed. */
    Set<String> announced = Set.of();

    Hosted() {
        this(GroupSettings.DEFAULTS);
    }

    Hosted(GroupSettings settings) {
        host = new TestHost(settings);
        topics = host.topics;
        simulation = host.simulation;
        group = new ConsumerGroup(this);
        topics.watch(change -> group.topicsChanged(TopicChange.of(change)));
    }

    /** Loses what is not committed. */
    void failOver() {
        host.end(group, ErrorCode.NOT_COORDINATOR.because("moved"));
        group = ConsumerGroup.load(this, host.stored());
    }

    <T> T await(Consumer<Consumer<T>> call) {
        List<T> answers = new ArrayList<>();
        call.accept(answers::add);
        simulation.runUntil(() -> !answers.isEmpty(), 1_000);
        return answers.get(0);
    }

    Set<PartitionId> partitions(String topic, int... indexes) {
        return IntStream.of(indexes)
                .mapToObj(index -> topics.partition(topic, index))
                .collect(Collectors.toSet());
    }

    List<String> memberIds() {
        return group.describe().members().stream()
                .map(member -> member.ref().memberId())
                .toList();
    }

    boolean isStable() {
        return group.listing().state() == GroupListing.State.STABLE;
    }

    /** Has the members call in turn until none has anything more to do. */
    void settle(Runnable... turns) {
        for (int round = 0; round < 5; round++) {
            Stream.of(turns).forEach(Runnable::run);
        }
        assertThat(isStable()).isTrue();
    }

    @Override
    public String groupName() {
        return host.groupName();
    }

    @Override
    public Loop loop() {
        return host.loop();
    }

    @Override
    public MetadataImage image() {
        return host.image();
    }

    @Override
    public GroupSettings settings() {
        return host.settings();
    }

    @Override
    public void record(List<Entry> changes, Consumer<Optional<Failure>> callback) {
        entriesRecorded += changes.size();
        uncommitted++;
        host.record(changes, failure -> {
            uncommitted--;
            callback.accept(failure);
        });
    }

    @Override
    public void subscriptionsChanged() {
        announced = group.subscriptions().topics();
    }

    @Override
    public void rebalanced() {
        host.rebalanced();
    }
}
