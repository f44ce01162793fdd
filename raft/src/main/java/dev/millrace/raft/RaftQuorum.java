package dev.millrace.raft;

import com.google.protobuf.ByteString;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import dev.millrace.runtime.Timer;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Runs Raft on a node: gives the core its events, and carries out its effects on the links and the disk. */
public final class RaftQuorum implements Quorum {
    private final Loop loop;
    private final RaftCore core;
    private final LogWriter writer;
    private final RaftLinks links;
    private final Snapshotter snapshotter;
    private final List<Runnable> awaitingSuccessor = new ArrayList<>();
    /** Set from start to close. */
    private @Nullable MachineFeed feed;

    private @Nullable Timer tick;
    private long tickMs;
    private boolean flushDue;

    private RaftQuorum(Loop loop, Peers peers, RaftStore store, RaftCore core) {
        this.loop = loop;
        this.core = core;
        this.links = new RaftLinks(loop, peers, core.settings(), this::handle);
        this.snapshotter = new Snapshotter(
                loop, store.snapshots(), core.settings(), snapshot -> handle(raft -> raft.snapshotStored(snapshot)));
        this.writer = new LogWriter(loop, store, snapshotter, core.settings());
    }

    /**
     * Recovers and repairs the folder, or creates it. Blocks the loop.
     *
     * @param hasJoined whether this node is known to have been in a cluster, so that a missing log is a lost one
     * @throws IOException also if the only voter has no good copy of a file; the message names it
     * @throws IllegalArgumentException if the settings cannot work
     */
    public static RaftQuorum open(
            Loop loop,
            Disk disk,
            Path folder,
            Peers peers,
            boolean hasJoined,
            RaftSettings settings,
            MeterRegistry registry)
            throws IOException {
        check(settings);
        RaftMeters meters = new RaftMeters(registry);
        RaftStore store =
                new RaftStore(disk, folder, settings, meters, loop.random().nextLong());
        RaftStore.Recovered recovered = store.recover(hasJoined, loop.randomUuid());
        RaftCore core = new RaftCore(settings, recovered.state(), recovered.log(), loop.random(), meters);
        RaftQuorum quorum = new RaftQuorum(loop, peers, store, core);
        quorum.writer.settleNow();
        return quorum;
    }

    private static void check(RaftSettings settings) {
        if (!List.of(1, 3, 5).contains(settings.voters().size())) {
            throw new IllegalArgumentException(
                    "A quorum has 1, 3 or 5 voters, not " + settings.voters().size());
        }
        if (settings.heartbeatMs() < 1 || settings.electionTimeoutMs() < 2 * settings.heartbeatMs()) {
            throw new IllegalArgumentException("The election time-out (" + settings.electionTimeoutMs()
                    + " ms) must be at least twice the heartbeat (" + settings.heartbeatMs()
                    + " ms), which is 1 ms or more");
        }
    }

    /** What this node's log is called in a {@link QuorumStatus}. It changes when the log is lost. */
    public UUID storageId() {
        return Identities.storageId(core.self());
    }

    @Override
    public void start(StateMachine machine) {
        feed = new MachineFeed(core, machine, snapshotter);
        core.start(loop.nowMs());
        // No peer hears from this node until what it recovered is durable.
        writer.start(() -> handle(raft -> links.start()));
    }

    @Override
    public long propose(ByteString entry) {
        if (entry.size() > ENTRY_BYTES_MAX) {
            throw new IllegalArgumentException("An entry of " + entry.size() + " bytes exceeds " + ENTRY_BYTES_MAX);
        }
        flushSoon();
        return leader().propose(entry);
    }

    @Override
    public void confirmLeadership(LongConsumer onConfirmed) {
        flushSoon();
        leader().confirm(end -> loop.execute(() -> onConfirmed.accept(end)));
    }

    @Override
    public void transferLeadership(Runnable onDone) {
        if (feed != null && core.at(loop.nowMs()).role() instanceof Leader leader && leader.startHandOver()) {
            awaitingSuccessor.add(onDone);
            loop.schedule(core.settings().electionTimeoutMs(), () -> {
                if (awaitingSuccessor.remove(onDone)) {
                    onDone.run();
                }
            });
            flushSoon();
        } else {
            loop.execute(onDone);
        }
    }

    @Override
    public QuorumStatus status() {
        return StatusReport.of(core, loop);
    }

    @Override
    public void close(Runnable onClosed) {
        loop.execute(() -> {
            MachineFeed running = feed;
            feed = null;
            if (running != null) {
                running.resign();
            }
            if (tick != null) {
                tick.cancel();
            }
            links.close();
            writer.close(() -> snapshotter.drain(onClosed));
        });
    }

    private Leader leader() {
        if (core.role() instanceof Leader leader) {
            return leader;
        }
        throw new BrokenInvariant("A leader's call on a node that " + core.role() + " in term " + core.term());
    }

    private void handle(Consumer<RaftCore> event) {
        MachineFeed running = feed;
        if (running == null) {
            return;
        }
        event.accept(core.at(loop.nowMs()));
        running.catchUp();
        int leaderId = core.role().leaderId();
        if (leaderId != NO_LEADER && leaderId != core.settings().nodeId()) {
            awaitingSuccessor.forEach(loop::execute);
            awaitingSuccessor.clear();
        }
        flushSoon();
    }

    /** The events of one turn of the loop share their messages and their sync. */
    private void flushSoon() {
        if (!flushDue) {
            flushDue = true;
            loop.execute(this::flush);
        }
    }

    private void flush() {
        flushDue = false;
        if (feed == null) {
            return;
        }
        Effects effects = core.at(loop.nowMs()).takeEffects();
        links.send(effects.sendNow());
        effects.write().ifPresent(this::submit);
        scheduleTick();
    }

    private void submit(Write write) {
        writer.write(write, () -> {
            links.send(write.sendWhenDurable());
            handle(RaftCore::written);
        });
    }

    private void scheduleTick() {
        long dueMs = core.nextTickMs();
        if (tick != null) {
            if (tickMs <= dueMs) {
                return;
            }
            tick.cancel();
        }
        tickMs = dueMs;
        tick = loop.schedule(Math.max(0, dueMs - core.nowMs()), () -> {
            tick = null;
            handle(RaftCore::tick);
        });
    }
}
