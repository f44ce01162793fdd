package dev.millrace.chaos.sim;

import static dev.millrace.chaos.sim.Safety.broken;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.raft.Quorum;
import dev.millrace.raft.QuorumStatus;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** One controller in a term, one image at an offset of the metadata log, and one leader in a leader epoch. */
final class MetadataSafety {
    /** What one run of a node showed last. */
    private record Seen(int run, MetadataImage image, int controllerId) {}

    private record Reign(PartitionId partition, int leaderEpoch) {}

    private final BiConsumer<Topic, PartitionId> onUncleanElection;
    private final Map<SimulatedNode, Seen> seen = new HashMap<>();
    private final Map<Long, SimulatedNode> controllersByTerm = new HashMap<>();
    private final Map<Long, MetadataImage> imagesByEnd = new HashMap<>();
    private final Map<Reign, Integer> leaders = new HashMap<>();
    private MetadataImage newest = MetadataImage.EMPTY;

    MetadataSafety(BiConsumer<Topic, PartitionId> onUncleanElection) {
        this.onUncleanElection = onUncleanElection;
    }

    /** The newest that any node has applied. */
    MetadataImage newest() {
        return newest;
    }

    @SuppressWarnings("ReferenceEquality") // An image that is the same object needs no second look.
    void check(SimulatedNode node) {
        MetadataView view = node.node().metadata();
        Seen last = seen.get(node);
        if (last == null || last.run != node.run()) {
            last = new Seen(node.run(), MetadataImage.EMPTY, Quorum.NO_LEADER);
        } else if (last.image == view.image() && last.controllerId == view.controllerId()) {
            return;
        }
        seen.put(node, new Seen(node.run(), view.image(), view.controllerId()));
        if (view.controllerId() == node.id()) {
            checkTerm(node);
        }
        if (view.image().end() < last.image.end()) {
            throw broken(
                    "%s's metadata went back from %s to %s",
                    node, last.image.end(), view.image().end());
        }
        checkImage(node, view.image());
    }

    private void checkTerm(SimulatedNode node) {
        QuorumStatus status = node.node().quorumStatus();
        SimulatedNode rival = status.leaderId() == node.id() ? controllersByTerm.put(status.term(), node) : null;
        if (rival != null && !rival.equals(node)) {
            throw broken("%s and %s were both the controller in term %s", rival, node, status.term());
        }
    }

    private void checkImage(SimulatedNode node, MetadataImage image) {
        MetadataImage first = imagesByEnd.putIfAbsent(image.end(), image);
        if (first == null) {
            image.topics().forEach(this::checkLeaders);
        } else if (!first.equals(image)) {
            throw broken("committed metadata differs: %s has%n%s%nwhere another had%n%s", node, image, first);
        }
        if (image.end() > newest.end()) {
            newest = image;
        }
    }

    private void checkLeaders(Topic topic) {
        for (int index = 0; index < topic.partitions().size(); index++) {
            var id = new PartitionId(topic.id(), index);
            PartitionState state = topic.partitions().get(index);
            Integer rival = leaders.put(new Reign(id, state.leaderEpoch()), state.leader());
            if (rival != null && rival != state.leader()) {
                throw broken("%s and %s both led %s in epoch %s", rival, state.leader(), id, state.leaderEpoch());
            }
            if (state.uncleanEpoch() >= 0) {
                onUncleanElection.accept(topic, id);
            }
        }
    }
}
