package dev.millrace.broker;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.storage.Copy;
import dev.millrace.storage.CopyRange;
import dev.millrace.storage.Damage;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The repair of one damaged stretch, in rounds. A round asks the replicas in turn, until one has a good copy. */
final class Repair {
    private static final Logger LOG = LoggerFactory.getLogger(Repair.class);
    private static final long RETRY_MIN_MS = 50;
    private static final long RETRY_MAX_MS = 2_000;
    private static final long RETRY_STOPPED_MS = 10_000;
    private static final int NOBODY = -1;
    private static final int NEVER = -1;

    private final RepairParts parts;
    private final Damage damage;
    private final Deque<Integer> unasked = new ArrayDeque<>();
    private final Map<Integer, Copy.None> answers = new TreeMap<>();
    private LongConsumer onRoundOver = delayMs -> {};

    /** What this round is for. Its answers say nothing once something else is wanted. */
    private CopyRange asked;

    private long retryMs = RETRY_MIN_MS;
    private int lastSource = NOBODY;
    private int resignedLeaderEpoch = NEVER;
    private boolean stale;

    Repair(RepairParts parts, Damage damage) {
        this.parts = parts;
        this.damage = damage;
        this.asked = damage.wanted();
    }

    boolean isOver() {
        return damage.isOver();
    }

    /** The callback is told how long to wait before the next round. */
    void runRound(LongConsumer callback) {
        onRoundOver = callback;
        if (stale) {
            parts.store().recheck(damage, this::askAround);
        } else {
            askAround();
        }
    }

    /** This broker comes first, for its cache and the intact parts of a file; then whoever helped last, or keeps up. */
    private void askAround() {
        PartitionState state = parts.metadata().image().partition(damage.partition());
        if (state == null) {
            retryLater();
            return;
        }
        List<Integer> order = new ArrayList<>(List.of(parts.nodeId(), lastSource));
        order.addAll(state.isr());
        order.addAll(state.replicas());
        unasked.clear();
        answers.clear();
        asked = damage.wanted();
        order.stream().distinct().filter(state.replicas()::contains).forEach(unasked::add);
        askNext();
    }

    private void askNext() {
        Integer replica = unasked.poll();
        if (damage.isOver() || damage.wanted().offset() != asked.offset()) {
            onRoundOver.accept(0);
        } else if (replica == null) {
            concludeWithoutCopy();
        } else {
            parts.sources().ask(replica, damage.partition(), asked, copy -> onAnswer(replica, copy));
        }
    }

    private void onAnswer(int replica, Copy copy) {
        if (!(copy instanceof Copy.Good good)) {
            answers.put(replica, (Copy.None) copy);
            askNext();
            return;
        }
        parts.store().mend(damage, good, replica == parts.nodeId(), mending -> {
            switch (mending) {
                case PROGRESS -> {
                    lastSource = replica == parts.nodeId() ? lastSource : replica;
                    stale = false;
                    retryMs = RETRY_MIN_MS;
                    onRoundOver.accept(0);
                }
                case UNFIT -> onAnswer(replica, Copy.None.DAMAGED);
                case OUT_OF_STEP -> onAnswer(replica, Copy.None.UNKNOWN);
                case POSTPONED -> retryLater();
            }
        });
    }

    private void concludeWithoutCopy() {
        answers.remove(parts.nodeId());
        Topic topic = parts.metadata().image().topic(damage.partition().topicId());
        PartitionState state = parts.metadata().image().partition(damage.partition());
        if (topic == null || state == null) {
            retryLater();
        } else if (isUncommitted(state, topic) && mayGiveWay(state)) {
            giveWay(state, topic);
            retryLater();
        } else if (answers.containsValue(Copy.None.UNKNOWN)) {
            retryLater();
        } else {
            parts.store().stop(damage, topic.name());
            stale = true;
            onRoundOver.accept(RETRY_STOPPED_MS);
        }
    }

    /** A replica that holds every committed record lacks the batch. Under it as leader, the damage is cut away. */
    private boolean isUncommitted(PartitionState state, Topic topic) {
        return !damage.isCommitted()
                && answers.entrySet().stream()
                        .filter(answer -> answer.getValue() == Copy.None.ABSENT)
                        .map(Map.Entry::getKey)
                        .anyMatch(replica -> state.isr().contains(replica)
                                || state.eligible().contains(replica)
                                || state.trustedDoubtful(topic.settings()).contains(replica));
    }

    /** If another damaged copy may come to lead, only in one leader epoch: the two would hand over for ever. */
    private boolean mayGiveWay(PartitionState state) {
        return !answers.containsValue(Copy.None.DAMAGED)
                || resignedLeaderEpoch == NEVER
                || resignedLeaderEpoch == state.leaderEpoch();
    }

    private void giveWay(PartitionState state, Topic topic) {
        if (state.leader() != parts.nodeId()) {
            return;
        }
        if (resignedLeaderEpoch != state.leaderEpoch()) {
            resignedLeaderEpoch = state.leaderEpoch();
            LOG.warn(
                    "Giving up the lead of partition {} of topic {}: followers cannot get past {}, which is uncommitted",
                    damage.partition().index(),
                    topic.name(),
                    damage);
        }
        parts.session().resignAsLastResort(damage.partition(), state.leaderEpoch());
    }

    private void retryLater() {
        long delayMs = retryMs;
        stale = true;
        retryMs = Math.min(RETRY_MAX_MS, 2 * retryMs);
        onRoundOver.accept(delayMs);
    }
}
