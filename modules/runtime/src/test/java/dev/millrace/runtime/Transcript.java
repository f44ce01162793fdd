package dev.millrace.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.StringValue;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A listener that writes down what it hears. */
public class Transcript implements LinkListener<StringValue> {
    public final BlockingQueue<String> events = new LinkedBlockingQueue<>();
    public volatile Link link;

    @Override
    public void opened(Link opened) {
        link = opened;
        events.add("opened " + opened.peerId());
    }

    @Override
    public void received(Link from, StringValue header, ByteBuf body) {
        events.add(header.getValue() + ":" + body.toString(UTF_8));
    }

    @Override
    public void closed(Link closed) {
        events.add("closed " + closed.peerId());
    }

    @Override
    public void refused(int peerId) {
        events.add("refused " + peerId);
    }

    /** What was heard since the last call. */
    public List<String> drain() {
        List<String> heard = List.copyOf(events);
        events.clear();
        return heard;
    }
}
