package dev.millrace.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.runtime.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the one request of a connection with the page at its path, then closes it. */
final class Router extends SimpleChannelInboundHandler<FullHttpRequest> {
    private static final Logger LOG = LoggerFactory.getLogger(Router.class);

    private final Map<String, Page> pages;
    private boolean asked;

    Router(Map<String, Page> pages) {
        this.pages = pages;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
        if (!asked) {
            asked = true;
            var unused = replyTo(request).thenAccept(reply -> send(context, reply));
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        LOG.debug("Closing the HTTP connection from {}", context.channel().remoteAddress(), cause);
        var unused = context.close();
    }

    private CompletableFuture<Reply> replyTo(FullHttpRequest request) {
        if (request.decoderResult().isFailure()) {
            return refuse(HttpResponseStatus.BAD_REQUEST, "this port speaks plain HTTP, and that is not a request");
        }
        Page page = pages.get(new QueryStringDecoder(request.uri()).rawPath());
        if (page == null) {
            return refuse(
                    HttpResponseStatus.NOT_FOUND,
                    "no such page; try " + String.join(", ", new TreeSet<>(pages.keySet())));
        }
        if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
            return refuse(HttpResponseStatus.METHOD_NOT_ALLOWED, "use GET or HEAD");
        }
        try {
            return page.get();
        } catch (RuntimeException e) {
            LOG.warn("Could not serve {}", Text.quote(request.uri()), e);
            return refuse(HttpResponseStatus.INTERNAL_SERVER_ERROR, "the page failed; see the node's log");
        }
    }

    private static CompletableFuture<Reply> refuse(HttpResponseStatus status, String why) {
        return CompletableFuture.completedFuture(Reply.line(status, why));
    }

    private static void send(ChannelHandlerContext context, Reply reply) {
        ByteBuf body = Unpooled.wrappedBuffer(reply.body().getBytes(UTF_8));
        FullHttpResponse response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, reply.status(), body);
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, reply.contentType())
                .set(HttpHeaderNames.ALLOW, "GET, HEAD");
        HttpUtil.setContentLength(response, body.readableBytes());
        HttpUtil.setKeepAlive(response, false);
        context.writeAndFlush(response).addListener(ChannelFutureListener.CLOSE);
    }
}
