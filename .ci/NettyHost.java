import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.DecisionKey;
import dev.synod.cluster.Synod;
import dev.synod.status.NodeStatus;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.*;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.*;
import io.netty.util.Version;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** Serves a decision over HTTP. Its arguments are Netty's version, a free port and a directory. */
@SuppressWarnings("deprecation")
public class NettyHost {
  public static void main(String[] args) {
    try {
      run(args[0], args[1], args[2]);
      System.exit(0);
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  static void run(String version, String port, String directory) throws Exception {
    require(Version.identify().get("netty-common").artifactVersion(), version);
    start(port, Map.of("synod.node-id", "a", "synod.data-dir", directory));
    Synod client = start(port, Map.of("pekko.remote.artery.canonical.port", "0"));
    while (client.status().routes().get("a") != NodeStatus.Route.LINK) {
      Thread.sleep(20);
    }
    var page = URI.create("http://127.0.0.1:" + serve(client) + "/").toURL();
    try (var body = page.openConnection(Proxy.NO_PROXY).getInputStream()) {
      require(new String(body.readAllBytes(), StandardCharsets.UTF_8), "eu-west");
    }
  }

  static Synod start(String port, Map<String, String> own) {
    String shared =
        """
        pekko.actor.provider = remote
        pekko.remote.artery.canonical { hostname = 127.0.0.1, port = %s }
        synod.voters.a = "127.0.0.1:%s"
        """
            .formatted(port, port);
    var config = ConfigFactory.parseMap(own).withFallback(ConfigFactory.parseString(shared));
    return Synod.get(ActorSystem.create(Behaviors.empty(), "host", ConfigFactory.load(config)));
  }

  static int serve(Synod synod) throws InterruptedException {
    var handler =
        new SimpleChannelInboundHandler<HttpRequest>() {
          @Override
          protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
            synod
                .decide(
                    DecisionKey.create(String.class, "region"), "eu-west", Duration.ofSeconds(60))
                .handle((region, failure) -> failure == null ? region : failure.toString())
                .thenAccept(text -> answer(context, text));
          }
        };
    Channel listener =
        new ServerBootstrap()
            .group(new NioEventLoopGroup(1))
            .channel(NioServerSocketChannel.class)
            .childHandler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    channel.pipeline().addLast(new HttpServerCodec(), handler);
                  }
                })
            .bind("127.0.0.1", 0)
            .sync()
            .channel();
    return ((InetSocketAddress) listener.localAddress()).getPort();
  }

  static void answer(ChannelHandlerContext context, String text) {
    var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_0, HttpResponseStatus.OK);
    response.content().writeCharSequence(text, StandardCharsets.UTF_8);
    context.writeAndFlush(response).addListener(ChannelFutureListener.CLOSE);
  }

  static void require(String actual, String expected) {
    if (!actual.equals(expected)) {
      throw new IllegalStateException("Expected " + expected + ", but got " + actual);
    }
  }
}
