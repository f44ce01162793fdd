package dev.millrace.broker;

import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.Bounds;
import dev.millrace.proto.peer.FollowerFrame;
import dev.millrace.proto.peer.LeaderFrame;
import dev.millrace.proto.peer.PartitionRef;
import dev.millrace.proto.peer.Probe;
import dev.millrace.proto.peer.Push;
import dev.millrace.proto.peer.Rejection;
import dev.millrace.proto.peer.Standing;
import dev.millrace.runtime.Link;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The follower's end of a {@link PushStream}: it appends what one leader sends, and says what is durable. */
final class LeaderLink {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderLink.class);

    private final BrokerParts broker;
    private final Replicas replicas;
    private final Link link;
    private final Coalesced answer;
    private final ArrayDeque<LeaderFrame> earlyProbes = new ArrayDeque<>();
    private final FollowerFrame.Builder news = FollowerFrame.newBuilder();
    private int refusedBytes;

    LeaderLink(BrokerParts broker, Replicas replicas, Link link) {
        this.broker = broker;
        this.replicas = replicas;
        this.link = link;
        this.answer = new Coalesced(broker.loop(), this::answer);
    }

    Link link() {
        return link;
    }

    void received(LeaderFrame frame, ByteBuf body) {
        if (frame.getBoundsCount() > 0 && !follow(frame.getBoundsList())) {
            link.close();
            return;
        }
        if (frame.getProbesCount() > 0) {
            earlyProbes.add(frame);
            answerProbes();
        } else if (frame.getPushesCount() == 0) {
            answer.request();
        }
        if (frame.getSequence() > 0 && !hasRoomFor(body.readableBytes())) {
            return;
        }
        int index = body.readerIndex();
        for (Push push : frame.getPushesList()) {
            if (!take(push, body, index)) {
                LOG.warn(
                        "Broker {} sent a damaged batch for {}: reconnecting",
                        link.peerId(),
                        PartitionId.of(push.getPartition()));
                link.close();
                return;
            }
            index += push.getBodyBytes();
        }
        if (frame.getSequence() > 0) {
            acknowledge(frame.getSequence(), frame.getAcknowledgeReceipt());
        }
    }

    /** Answers the probes that this broker's metadata has caught up with. */
    void answerProbes() {
        while (!earlyProbes.isEmpty() && earlyProbes.element().getMetadataEnd() <= replicas.metadataEnd()) {
            List<Standing> answers = new ArrayList<>();
            for (Probe probe : earlyProbes.remove().getProbesList()) {
                PartitionFollower follower = find(probe.getPartition(), probe.getLeaderEpoch());
                if (follower != null) {
                    answers.add(follower.answer(probe));
                }
            }
            report(answers);
        }
    }

    /** Sends the standings once they are durable. */
    void report(List<Standing> standings) {
        broker.afterSync(() -> {
            news.addAllStandings(standings);
            answer.request();
        });
    }

    /** Tells the leader of a disk that has filled. Closes the link once there is room, so that it matches anew. */
    void checkDisk() {
        if (!hasRoomFor(0) && broker.store().whyNoAppend(refusedBytes) == null) {
            link.close();
        }
    }

    /** Once false, false for as long as the link lasts: later batches would leave a gap. A stall is only waited out. */
    private boolean hasRoomFor(int bytes) {
        if (news.hasRefusal()) {
            return false;
        }
        Failure why = broker.whyNoAppend(bytes);
        if (why == null || (why.code() != ErrorCode.DISK_FULL && broker.store().health() != DiskHealth.OFFLINE)) {
            return true;
        }
        refusedBytes = bytes;
        news.setRefusal(why.toProto());
        answer.request();
        return false;
    }

    /** False if some log has to be matched anew. */
    private boolean follow(List<Bounds> all) {
        List<Standing> standings = new ArrayList<>();
        boolean matched = true;
        for (Bounds bounds : all) {
            PartitionFollower follower = find(bounds.getPartition(), bounds.getLeaderEpoch());
            if (follower != null) {
                matched &= follower.follow(bounds);
                standings.add(follower.standing().build());
            }
        }
        if (matched) {
            report(standings);
        }
        return matched;
    }

    private boolean take(Push push, ByteBuf body, int index) {
        if (push.getBodyBytes() < 0 || push.getBodyBytes() > body.writerIndex() - index) {
            return false;
        }
        PartitionFollower follower = find(push.getPartition(), push.getLeaderEpoch());
        if (follower != null) {
            broker.written(push.getBodyBytes());
            return follower.append(body.nioBuffer(index, push.getBodyBytes()).slice(), push.getHighWatermark());
        }
        news.addRejections(
                Rejection.newBuilder().setPartition(push.getPartition()).setLeaderEpoch(push.getLeaderEpoch()));
        answer.request();
        return true;
    }

    private void acknowledge(long sequence, boolean onReceipt) {
        news.setReceived(sequence);
        if (onReceipt) {
            answer.request();
        }
        broker.afterSync(() -> {
            news.setSynced(sequence);
            answer.request();
        });
    }

    private @Nullable PartitionFollower find(PartitionRef partition, int leaderEpoch) {
        PartitionFollower follower = replicas.follower(PartitionId.of(partition));
        return follower != null && follower.leaderEpoch() == leaderEpoch ? follower : null;
    }

    private void answer() {
        link.send(news.setBrokerEpoch(broker.session().brokerEpoch())
                .setWallTimeMs(broker.loop().wallTimeMs())
                .build());
        news.clearStandings().clearRejections();
    }
}
