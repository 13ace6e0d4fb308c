package dev.synod.benchmarks.node;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;

/** Carries objects between the harness and a node, over a socket in a private directory. */
public final class Pipe {
  private final SocketChannel channel;

  public Pipe(SocketChannel channel) {
    this.channel = channel;
  }

  public void send(Object value) throws IOException {
    var out = new ObjectOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel)));
    out.writeObject(value);
    out.flush();
  }

  public Object receive() throws IOException, ClassNotFoundException {
    return new ObjectInputStream(Channels.newInputStream(channel)).readObject();
  }
}
