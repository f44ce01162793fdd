package dev.millrace.chaos.sim;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The rule that keeps faults within the guarantees: only one node at a time is <em>hurt</em>, which is to say that it
 * may have lost what it had vouched for, and only where others vouched for the same.
 */
final class Tolerance {
    private final Plan plan;
    private @Nullable SimulatedNode hurt;
    private boolean damaged;

    Tolerance(Plan plan) {
        this.plan = plan;
    }

    Optional<SimulatedNode> hurt() {
        return Optional.ofNullable(hurt);
    }

    /** The node whose files may hold damage that it has yet to find. */
    Optional<SimulatedNode> damaged() {
        return hurt().filter(node -> damaged);
    }

    /** Whether the guarantees cover this loss on top of the earlier ones. If so, it is taken to happen. */
    boolean admit(Fault.Loss loss, SimulatedNode node) {
        return switch (loss) {
            case NOTHING -> true;
            case EVERY_MEMORY -> plan.synced();
            case ONE_MEMORY -> plan.synced() || !node.isBroker() || hurt(node, damaged);
            case SOME_FILES -> hasPeers(node) && plan.shape().store().scrubBytesPerSecond() > 0 && hurt(node, true);
            case ONE_DISK -> hasPeers(node) && hurt(node, false);
        };
    }

    /** The cluster has been seen whole. That says nothing of damage, which only a new disk is sure to end. */
    void sawClusterWhole() {
        if (!damaged) {
            hurt = null;
        }
    }

    private boolean hasPeers(SimulatedNode node) {
        List<Integer> voters = plan.shape().voters();
        return (!node.isBroker() || plan.copies() > 1) && (!voters.contains(node.id()) || voters.size() > 2);
    }

    private boolean hurt(SimulatedNode node, boolean leavesDamage) {
        if (hurt != null && !hurt.equals(node)) {
            return false;
        }
        hurt = node;
        damaged = leavesDamage;
        return true;
    }
}
