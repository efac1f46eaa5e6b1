package receiver

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/tap"
	"google.golang.org/protobuf/proto"
)

const (
	// streamWindow is what a sender may push before its request has claimed
	// memory. Left to itself, gRPC grows this to 16 MiB a stream.
	streamWindow = 64 << 10
	// connectionWindow costs no memory beyond the streams' own windows.
	connectionWindow = 16 << 20
	maxStreams       = 256
	maxRead          = 1 << 20
)

// GRPCServer returns a server for OTLP/gRPC. The caller listens, serves and
// stops it. The options must not include a tap handle, and stream interceptors
// apply rather than unary ones.
func (r *Receiver) GRPCServer(opts ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append([]grpc.ServerOption{
		grpc.InTapHandle(r.limitTime),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.ConnectionTimeout(headerTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: idleTimeout}),
		// The default policy hangs up on exporters that ping more than every five minutes.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	}, opts...)...)
	for _, s := range signals {
		server.RegisterService(&grpc.ServiceDesc{ServiceName: s.service, Streams: []grpc.StreamDesc{{
			StreamName: "Export",
			Handler: func(_ any, stream grpc.ServerStream) error {
				response, refused := r.receiveGRPC(stream.Context(), s)
				if refused != nil {
					return refused.status().Err()
				}
				// The response is a few bytes. Should this fail, they are merely compressed.
				_ = grpc.SetSendCompressor(stream.Context(), encoding.Identity)
				return stream.SendMsg(response)
			},
		}}}, nil)
	}
	return server
}

// limitTime runs before the stream exists, which is the only place where a
// deadline can be set that also ends a blocked read.
func (r *Receiver) limitTime(stream context.Context, _ *tap.Info) (context.Context, error) {
	ctx, cancel := context.WithTimeout(stream, r.limits.Timeout)
	context.AfterFunc(stream, cancel)
	return ctx, nil
}

// wireStream is the part of grpc-go's transport stream that we read from.
// RecvMsg would buffer and decompress a whole message before we could claim
// memory for it, and would answer bad data with INTERNAL. These methods are not
// in grpc-go's stable API; every gRPC test fails if they change.
type wireStream interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
}

func (r *Receiver) receiveGRPC(ctx context.Context, s *signal) (proto.Message, *refusal) {
	project, refused := r.authorize(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ","))
	if refused != nil {
		return nil, refused
	}
	stream, ok := grpc.ServerTransportStreamFromContext(ctx).(wireStream)
	if !ok {
		return nil, r.counted(project, 1, r.sinkFailed(errors.New("built with an unsupported version of grpc-go")))
	}
	var header [5]byte // whether the message is compressed, then its length
	if err := stream.ReadMessageHeader(header[:]); err != nil {
		return nil, r.counted(project, 1, r.unreadable(ctx, err))
	}
	e := export{signal: s, project: project, length: int64(binary.BigEndian.Uint32(header[1:]))}
	e.body = &messageReader{stream, e.length}
	if header[0] != 0 {
		if e.compression, refused = compression(stream.RecvCompress()); refused != nil {
			return nil, r.counted(project, 1, refused)
		}
	}
	return r.receive(ctx, e)
}

// messageReader reads the one message of a stream.
type messageReader struct {
	stream wireStream
	left   int64
}

func (m *messageReader) Read(p []byte) (int, error) {
	if m.left == 0 {
		if err := m.stream.ReadMessageHeader(make([]byte, 1)); err != nil {
			return 0, err // io.EOF, if all is well
		}
		return 0, errors.New("an export takes one message")
	}
	data, err := m.stream.Read(int(min(int64(len(p)), m.left, maxRead)))
	if errors.Is(err, io.EOF) {
		return 0, io.ErrUnexpectedEOF
	} else if err != nil {
		return 0, err
	}
	defer data.Free()
	n := data.CopyTo(p)
	m.left -= int64(n)
	return n, nil
}
