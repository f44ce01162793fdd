package dev.millrace.broker;

import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.LeaderFrame;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.LinkListener;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The links that leaders have dialled: one for each, so that a stale link's frames cannot mix with a new one's. */
final class LeaderLinks implements LinkListener<LeaderFrame> {
    private final BrokerParts broker;
    private final Replicas replicas;
    private final Map<Integer, LeaderLink> byLeader = new TreeMap<>();

    LeaderLinks(BrokerParts broker, Replicas replicas) {
        this.broker = broker;
        this.replicas = replicas;
    }

    void metadataChanged() {
        byLeader.values().forEach(LeaderLink::answerProbes);
    }

    void diskMayHaveChanged() {
        byLeader.values().forEach(LeaderLink::checkDisk);
    }

    /** Tells the partition's leader how far it is compacted here, if it is followed in this lane. */
    void cleaned(PartitionId id) {
        PartitionFollower follower = replicas.follower(id);
        Topic topic = broker.metadata().image().topic(id.topicId());
        if (follower != null && topic != null && topic.isInternal() == broker.isInternal()) {
            LeaderLink link = byLeader.get(topic.partitions().get(id.index()).leader());
            if (link != null) {
                link.report(List.of(follower.standing().build()));
            }
        }
    }

    /** Makes every leader match its partitions anew. */
    void closeAll() {
        byLeader.values().forEach(current -> current.link().close());
        byLeader.clear();
    }

    @Override
    public void opened(Link link) {
        LeaderLink stale = byLeader.put(link.peerId(), new LeaderLink(broker, replicas, link));
        if (stale != null) {
            stale.link().close();
        }
    }

    @Override
    public void received(Link link, LeaderFrame frame, ByteBuf body) {
        LeaderLink current = byLeader.get(link.peerId());
        if (current != null && current.link().equals(link)) {
            current.received(frame, body);
        }
    }

    @Override
    public void closed(Link link) {
        byLeader.values().removeIf(current -> current.link().equals(link));
    }
}
