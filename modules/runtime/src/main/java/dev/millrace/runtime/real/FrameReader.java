package dev.millrace.runtime.real;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.handler.codec.CorruptedFrameException;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.TooLongFrameException;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a channel's bytes into frames that each follow a four-byte length. It fires each frame, without the length, as a
 * direct buffer that shares memory with no other and that the receiver releases. A negative or oversized length fires a
 * {@link DecoderException}, and all later input is dropped.
 *
 * <p>It tells the channel where to read to. Small frames arrive many at a time in a staging buffer and are copied out;
 * a large one is read straight into its own buffer. So add it before the channel's first read, and behind no handler
 * that keeps or changes bytes. Frames that have been read are fired even if auto-read has been turned off since.
 */
public final class FrameReader extends ChannelInboundHandlerAdapter {
    private static final int LENGTH_BYTES = Integer.BYTES;
    private static final int STAGING_BYTES = 64 << 10;
    /** Above this, copying a frame costs more than a system call of its own. */
    private static final int STAGED_FRAME_BYTES_MAX = 32 << 10;
    /** A frame's buffer is at most this many times what the sender has been seen to deliver in one frame. */
    private static final int TRUST_FACTOR = 4;
    /** Bounds how long one channel holds the loop. */
    private static final int READS_PER_TURN_MAX = 8;

    private int maxFrameBytes;
    /** Where the next read goes: the staging buffer, or a large frame. An idle channel has none. */
    private @Nullable ByteBuf target;
    /** The length of the large frame in {@code target}; 0 while that is the staging buffer. */
    private int largeFrameBytes;

    private int provenBytes = STAGED_FRAME_BYTES_MAX;
    private long receivedBytes;
    private boolean finished;

    public FrameReader(int maxFrameBytes) {
        this.maxFrameBytes = maxFrameBytes;
    }

    /** Holds from the next frame on, even when called while a frame is being fired. */
    public void setMaxFrameBytes(int maxFrameBytes) {
        this.maxFrameBytes = maxFrameBytes;
    }

    /** All that has arrived, whether or not it has made a frame yet. */
    public long receivedBytes() {
        return receivedBytes;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        context.channel().config().setRecvByteBufAllocator(new ReadsIntoTarget());
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        finish();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf bytes = (ByteBuf) message;
        try {
            if (isTarget(bytes)) {
                fireFrames(context);
            } else {
                copyIn(context, bytes);
            }
        } finally {
            bytes.release();
        }
    }

    @SuppressWarnings("ReferenceEquality") // ByteBuf.equals compares contents.
    private boolean isTarget(ByteBuf bytes) {
        return bytes == target;
    }

    /** For channels that bring buffers of their own, as embedded ones do. */
    private void copyIn(ChannelHandlerContext context, ByteBuf bytes) {
        while (bytes.isReadable() && !finished) {
            ByteBuf into = targetWithRoom(context.alloc());
            int count = Math.min(bytes.readableBytes(), into.writableBytes());
            into.writeBytes(bytes, count);
            receivedBytes += count;
            fireFrames(context);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (target != null && largeFrameBytes == 0 && !target.isReadable()) {
            replaceTarget(null);
        }
        context.fireChannelReadComplete();
    }

    private ByteBuf targetWithRoom(ByteBufAllocator allocator) {
        if (target == null) {
            target = allocator.directBuffer(STAGING_BYTES);
        } else if (largeFrameBytes == 0) {
            target.discardReadBytes();
        } else if (!target.isWritable()) {
            return moveToLargeBuffer(allocator, target);
        }
        return target;
    }

    /** The buffer has room for the next frame's length too, so that a run of large frames is never staged. */
    private ByteBuf moveToLargeBuffer(ByteBufAllocator allocator, ByteBuf arrived) {
        provenBytes = Math.max(provenBytes, arrived.readableBytes());
        int capacity = (int) Math.min(largeFrameBytes, (long) TRUST_FACTOR * provenBytes) + LENGTH_BYTES;
        ByteBuf large = allocator.directBuffer(capacity).writeBytes(arrived);
        replaceTarget(large);
        return large;
    }

    private void fireFrames(ChannelHandlerContext context) {
        while (target != null) {
            ByteBuf frame = largeFrameBytes == 0 ? takeStaged(context, target) : takeLarge(context.alloc(), target);
            if (frame == null) {
                return;
            }
            context.fireChannelRead(frame);
            if (!context.channel().isOpen()) {
                finish();
            }
        }
    }

    private @Nullable ByteBuf takeStaged(ChannelHandlerContext context, ByteBuf staged) {
        if (staged.readableBytes() < LENGTH_BYTES) {
            return null;
        }
        int length = staged.getInt(staged.readerIndex());
        if (length < 0 || length > maxFrameBytes) {
            finish();
            context.fireExceptionCaught(
                    length < 0
                            ? new CorruptedFrameException("a frame has a negative length, " + length)
                            : new TooLongFrameException(
                                    "a frame of " + length + " bytes is over the limit of " + maxFrameBytes));
        } else if (staged.readableBytes() - LENGTH_BYTES >= length) {
            return context.alloc().directBuffer(length).writeBytes(staged.skipBytes(LENGTH_BYTES), length);
        } else if (length > STAGED_FRAME_BYTES_MAX) {
            largeFrameBytes = length;
            moveToLargeBuffer(context.alloc(), staged.skipBytes(LENGTH_BYTES));
        }
        return null;
    }

    private @Nullable ByteBuf takeLarge(ByteBufAllocator allocator, ByteBuf large) {
        int length = largeFrameBytes;
        int surplus = large.writerIndex() - length;
        if (surplus < 0) {
            return null;
        }
        provenBytes = Math.max(provenBytes, length);
        largeFrameBytes = 0;
        target = surplus == 0 ? null : allocator.directBuffer(STAGING_BYTES).writeBytes(large, length, surplus);
        return large.writerIndex(length);
    }

    private void finish() {
        finished = true;
        replaceTarget(null);
    }

    private void replaceTarget(@Nullable ByteBuf next) {
        if (target != null) {
            target.release();
        }
        target = next;
    }

    /** Lends the channel the target, which it appends to and passes back through {@link #channelRead}. */
    private final class ReadsIntoTarget extends DefaultMaxMessagesRecvByteBufAllocator {
        ReadsIntoTarget() {
            super(READS_PER_TURN_MAX);
        }

        @Override
        public ExtendedHandle newHandle() {
            return new MaxMessageHandle() {
                @Override
                public ByteBuf allocate(ByteBufAllocator allocator) {
                    return finished
                            ? super.allocate(allocator)
                            : targetWithRoom(allocator).retain();
                }

                @Override
                public int guess() {
                    return STAGING_BYTES;
                }

                @Override
                public void lastBytesRead(int bytes) {
                    super.lastBytesRead(bytes);
                    receivedBytes += Math.max(bytes, 0);
                }
            };
        }
    }
}
