package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Address;
import dev.millrace.proto.raft.Append;
import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.HardState;
import dev.millrace.proto.raft.LogFrame;
import dev.millrace.proto.raft.RaftMessage;
import dev.millrace.proto.raft.Receipt;
import dev.millrace.proto.raft.Tip;
import dev.millrace.proto.raft.VoteReply;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Pure cores on a table: the test decides when time passes, which disks finish and which messages arrive. */
final class Cores {
    private record Sent(int from, Envelope envelope) {}

    private final Map<Integer, Address> voters = new TreeMap<>();
    private final Map<Integer, RaftCore> cores = new TreeMap<>();
    private final Map<Integer, Write> writes = new TreeMap<>();
    private final Set<Integer> stalledDisks = new TreeSet<>();
    private final Set<List<Integer>> cuts = new HashSet<>();
    private final Deque<Sent> wire = new ArrayDeque<>();
    private final List<RaftMessage> lost = new ArrayList<>();
    private final StringBuilder transcript = new StringBuilder();
    private final Random random = new Random(1);
    private final RaftMeters meters = new RaftMeters(new SimpleMeterRegistry());
    private long nowMs;

    /** Voters 1 to {@code count}, none of them started. */
    Cores(int count) {
        IntStream.rangeClosed(1, count).forEach(id -> voters.put(id, new Address("n" + id, 1)));
    }

    /** A cluster that node 1 has founded and leads in term 1, with an empty transcript. */
    static Cores founded(int count) {
        Cores cores = new Cores(count);
        IntStream.rangeClosed(1, count).forEach(cores::startEmpty);
        cores.settle();
        cores.transcript();
        return cores;
    }

    RaftCore node(int id) {
        return cores.get(id).at(nowMs);
    }

    /** Starts a node on new storage, linked to all that run. */
    void startEmpty(int id) {
        HardState.Builder state = HardState.newBuilder().setSelf(Identities.of(id, new UUID(id, random.nextLong())));
        start(state.build(), new RaftLog(Tip.getDefaultInstance()));
    }

    /** Starts a node on what it had when it was killed, all of which was synced. */
    void startAsItWas(RaftCore killed) {
        HardState.Builder state = HardState.newBuilder().setSelf(killed.self()).setTerm(killed.term());
        start(state.build(), killed.log().syncedCopy());
    }

    /** Kills the node, and starts it on new storage. Returns what it was. */
    RaftCore wipe(int id) {
        RaftCore old = node(id);
        kill(id);
        startEmpty(id);
        return old;
    }

    private void start(HardState state, RaftLog log) {
        int id = state.getSelf().getNodeId();
        RaftCore core = new RaftCore(RaftSettings.defaults(id, voters), state, log, random, meters);
        core.start(nowMs);
        for (int other : cores.keySet()) {
            node(other).linkOpened(id);
            core.linkOpened(other);
        }
        cores.put(id, core);
    }

    /** Its links close. Nobody has been refused a connection yet. */
    void kill(int id) {
        cores.remove(id);
        writes.remove(id);
        cores.keySet().forEach(other -> node(other).linkClosed(id));
    }

    /** Messages in that direction are lost. */
    void cut(int from, int to) {
        cuts.add(List.of(from, to));
    }

    void isolate(int id) {
        for (int other : cores.keySet()) {
            cut(id, other);
            cut(other, id);
        }
    }

    /** Replaces the links that were cut. */
    void heal() {
        for (int one : cores.keySet()) {
            for (int other : cores.keySet()) {
                if (one != other && (cuts.contains(List.of(one, other)) || cuts.contains(List.of(other, one)))) {
                    node(one).linkClosed(other);
                    node(one).linkOpened(other);
                }
            }
        }
        cuts.clear();
        settle();
    }

    void stallDisk(int id) {
        stalledDisks.add(id);
    }

    void resumeDisk(int id) {
        stalledDisks.remove(id);
        settle();
    }

    Leader leader(int id) {
        return (Leader) node(id).role();
    }

    long propose(int id, String data) {
        long offset = leader(id).propose(ByteString.copyFromUtf8(data));
        settle();
        return offset;
    }

    List<Integer> leaderIds() {
        return cores.keySet().stream()
                .filter(id -> node(id).role() instanceof Leader)
                .toList();
    }

    List<String> committed(int id) {
        RaftLog log = node(id).log();
        return LongStream.range(log.start(), log.committedEnd())
                .mapToObj(log::entry)
                .filter(Entry::hasData)
                .map(entry -> entry.getData().toStringUtf8())
                .toList();
    }

    List<RaftMessage> lost() {
        return lost;
    }

    /** Time passes, and every node runs. */
    void runFor(long durationMs) {
        for (long endMs = nowMs + durationMs; nowMs < endMs; ) {
            nowMs += 10;
            cores.keySet().forEach(id -> node(id).tick());
            settle();
        }
    }

    /** Time passes until that holds, which takes ten seconds at most. */
    void runUntil(BooleanSupplier condition) {
        for (long limitMs = nowMs + 10_000; !condition.getAsBoolean(); runFor(10)) {
            assertThat(nowMs).isLessThan(limitMs);
        }
    }

    /** Time passes, and no node runs. */
    void freezeFor(long durationMs) {
        nowMs += durationMs;
    }

    /** Delivers messages and finishes writes, in no time, until none is left. */
    void settle() {
        do {
            cores.keySet().forEach(this::takeEffects);
        } while (deliverAll() || finishWrites());
    }

    /** What was delivered and synced since the last call, but for greetings. */
    String transcript() {
        String text = transcript.toString();
        transcript.setLength(0);
        return text;
    }

    private void takeEffects(int id) {
        Effects effects = node(id).takeEffects();
        effects.sendNow().forEach(envelope -> wire.add(new Sent(id, envelope)));
        effects.write().ifPresent(write -> writes.put(id, write));
    }

    private boolean deliverAll() {
        boolean any = !wire.isEmpty();
        while (!wire.isEmpty()) {
            Sent sent = wire.remove();
            int to = sent.envelope().to();
            RaftMessage message = sent.envelope().message();
            if (cuts.contains(List.of(sent.from(), to)) || !cores.containsKey(to)) {
                lost.add(message);
                continue;
            }
            if (!message.hasHello()) {
                transcript.append(sent.from() + " > " + to + "  " + describe(message) + "\n");
            }
            node(to).receive(message);
        }
        return any;
    }

    private boolean finishWrites() {
        List<Integer> ids = writes.keySet().stream()
                .filter(id -> !stalledDisks.contains(id))
                .toList();
        for (int id : ids) {
            Write write = writes.remove(id);
            LogFrame frame = write.frame();
            long end = frame.getAfter().getEnd() + frame.getEntriesCount();
            transcript.append(id + " syncs term " + frame.getState().getTerm() + ", log to " + end + "\n");
            write.sendWhenDurable().forEach(envelope -> wire.add(new Sent(id, envelope)));
            node(id).written();
        }
        return !ids.isEmpty();
    }

    private static String describe(RaftMessage message) {
        VoteReply reply = message.getVoteReply();
        Append append = message.getAppend();
        Receipt receipt = message.getReceipt();
        return switch (message.getBodyCase()) {
            case VOTE_REQUEST -> message.getVoteRequest().getPreVote() ? "pre-vote?" : "vote?";
            case VOTE_REPLY -> reply.getGranted() ? "yes" : "no";
            case APPEND ->
                "append " + append.getEntriesCount() + " at "
                        + append.getAfter().getEnd() + ", committed to " + append.getCommittedEnd();
            case RECEIPT -> (receipt.getRejected() ? "go back to " : "synced to ") + receipt.getEnd();
            default -> message.getBodyCase().name();
        };
    }
}
