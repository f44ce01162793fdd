package dev.millrace.coordinator.group;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Hosts one group on a simulated loop. What it records is committed when the simulation next runs. */
public final class TestHost implements GroupHost {
    private record Write(List<Entry> changes, Consumer<Optional<Failure>> callback) {}

    public final Simulation simulation = new Simulation(1);
    public final Machine machine = simulation.addMachine("coordinator");
    public final TestTopics topics = new TestTopics();

    private final GroupSettings settings;
    private final SortedMap<ByteString, ByteString> committed =
            new TreeMap<>(ByteString.unsignedLexicographicalComparator());
    private final Queue<Write> uncommitted = new ArrayDeque<>();
    private boolean stalled;
    private int rebalances;

    public TestHost(GroupSettings settings) {
        this.settings = settings;
    }

    /** What a new coordinator would load. */
    public List<Entry> stored() {
        return committed.entrySet().stream()
                .map(entry -> new Entry(entry.getKey(), entry.getValue()))
                .toList();
    }

    public int rebalances() {
        return rebalances;
    }

    public void stallCommits() {
        stalled = true;
    }

    public void resumeCommits() {
        stalled = false;
        loop().execute(this::commit);
    }

    /** As the end of a table: closes the group, and loses what is not committed. */
    public void end(Group group, Failure why) {
        group.close(why);
        while (!uncommitted.isEmpty()) {
            uncommitted.remove().callback().accept(Optional.of(why));
        }
        stalled = false;
    }

    @Override
    public String groupName() {
        return "billing";
    }

    @Override
    public Loop loop() {
        return machine.loop();
    }

    @Override
    public MetadataImage image() {
        return topics.image();
    }

    @Override
    public GroupSettings settings() {
        return settings;
    }

    @Override
    public void record(List<Entry> changes, Consumer<Optional<Failure>> callback) {
        uncommitted.add(new Write(List.copyOf(changes), callback));
        loop().execute(this::commit);
    }

    @Override
    public void subscriptionsChanged() {}

    @Override
    public void rebalanced() {
        rebalances++;
    }

    private void commit() {
        while (!stalled && !uncommitted.isEmpty()) {
            Write write = uncommitted.remove();
            write.changes().forEach(change -> committed.compute(change.key(), (key, old) -> change.value()));
            write.callback().accept(Optional.empty());
        }
    }
}
