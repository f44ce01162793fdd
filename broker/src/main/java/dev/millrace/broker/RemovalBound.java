package dev.millrace.broker;

import dev.millrace.storage.Log;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The offset below which a partition's tombstones may go, as its leader works it out: every replica has compacted that
 * far, so none holds a value that such a tombstone deletes. A replica that stays away too long is left out, and
 * {@link PartitionFollower} then rebuilds it.
 */
final class RemovalBound {
    private static final Logger LOG = LoggerFactory.getLogger(RemovalBound.class);

    private final BrokerParts broker;
    private final PartitionLeader leader;
    private final Log log;
    private final List<Progress> followers;
    private final Isr isr;

    RemovalBound(BrokerParts broker, PartitionLeader leader, List<Progress> followers, Isr isr) {
        this.broker = broker;
        this.leader = leader;
        this.log = leader.log();
        this.followers = followers;
        this.isr = isr;
        if (log.removalBound() > log.end()) {
            // Elected uncleanly in mid-rebuild: the bound says nothing of the records that will take these offsets.
            log.setRemovalBound(log.end());
        }
    }

    /**
     * Sends the bound to a follower that can take more of it by now, or that it passed while they were being matched.
     */
    void reconcile(Progress follower, long itsBound) {
        long bound = log.removalBound();
        if (itsBound < bound && (itsBound < follower.cleanedEnd || follower.end < bound)) {
            follower.stream.sendBounds(follower);
        }
    }

    /** To be called when a replica has compacted, come or gone, or time has passed. */
    void review(long nowMs) {
        if (!leader.settings().compacts()) {
            return;
        }
        long bound = log.cleanedEnd();
        for (Progress follower : followers) {
            if (isr.couldLead(follower) || follower.takesBatches()) {
                follower.notePresent();
            } else {
                follower.noteAway(broker.absences().sinceMs(follower.nodeId(), nowMs));
            }
            if (follower.cleanedEnd < log.cleanedEnd() && !hasOutstayed(follower, nowMs)) {
                bound = Math.min(bound, follower.cleanedEnd);
            }
        }
        if (bound > log.removalBound()) {
            log.setRemovalBound(bound);
            followers.forEach(follower -> follower.stream.sendBounds(follower));
        }
    }

    private boolean hasOutstayed(Progress follower, long nowMs) {
        if (!follower.isAway()) {
            return false;
        }
        long limitMs = broker.settings().replicaAbsenceMs();
        long leftMs = limitMs - follower.awayMs(nowMs);
        if (leftMs > 0) {
            broker.upkeep().addAfter(leader, leftMs, nowMs);
            return false;
        }
        if (!follower.leftOut) {
            follower.leftOut = true;
            broker.meters().recordLeftOut();
            LOG.info(
                    "Broker {} has been away from {} for over {} ms (replica.absence.max.ms): tombstones no longer wait"
                            + " for it, and it will copy the log anew",
                    follower.nodeId(),
                    leader.id(),
                    limitMs);
        }
        return true;
    }
}
