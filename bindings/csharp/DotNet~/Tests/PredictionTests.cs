using System;
using Sightline;
using static Expect;

static class PredictionTests
{
    const byte Fuel = 1;

    /// <summary>The vehicle, or else the pawn, goes east by the input, which costs a unit of fuel.</summary>
    static void Drive(Prediction state, ReadOnlySpan<byte> input)
    {
        var body = state.TryGetVehicle(out var vehicle) ? vehicle : state.Pawn;
        Span<byte> fuel = stackalloc byte[1];
        That(body.TryGetComponent(Fuel, fuel, out _));
        body.SetPose(new NetPose(body.Pose.Position.X + input[0], 0, 0));
        body.SetComponent(Fuel, new[] { (byte)(fuel[0] - 1) });
    }

    public static void AVehicleShowsInputsThatTheServerTakesLaterAtOneATick()
    {
        using var stage = new Stage("pace_inputs = true");
        var cart = stage.Spawn(0);
        stage.View.SetPlayer(5);
        stage.World.SetOwner(cart, 5);
        stage.World.SetComponent(cart, new ComponentSpec { Key = Fuel, Predicted = true }, new byte[] { 100 });
        stage.World.Board(stage.Hero, cart);
        stage.Step(10);
        That(stage.Client.InputsDue > 0);

        for (var input = 0; input < 3; input++) stage.Client.SendInput(new byte[] { 2 });
        var fuel = new byte[1];
        for (var tick = 0; tick < 150; tick++)
        {
            stage.Client.Simulate(Drive);
            That(stage.Client.TryGetComponent(Stage.OrcId, Fuel, fuel, out _) && fuel[0] == 97);
            stage.Step();
            var inputs = stage.Server.TakeInputs(new());
            Equal(inputs.Count, tick < 3 ? 1 : 0);
            foreach (var input in inputs) stage.View.Simulate(Drive, inputs.Bytes(input.Body));
        }
        That(stage.Client.TryGetReplica(Stage.HeroId, out var hero) && Math.Abs(hero.Pose.Position.X - 6) < 1e-6);
        Equal(hero.LatestPose.Position.X, 6.0);
    }

    public static void WhatAStepThrowsReachesItsCaller()
    {
        using var stage = new Stage();
        stage.Client.SendInput(default);
        Throws<FormatException>(() => stage.Client.Simulate((_, _) => throw new FormatException()));
        Throws<FormatException>(() => stage.View.Simulate((_, _) => throw new FormatException(), default));
        stage.Client.Simulate((state, _) => state.Pawn.SetPose(new NetPose(1, 0, 0)));
    }
}
