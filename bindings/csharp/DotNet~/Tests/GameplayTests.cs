using System;
using System.Linq;
using System.Text;
using Sightline;
using static Expect;
using static Stage;

static class GameplayTests
{
    public static void AnOrcSpawnsMovesIsHitIsExplainedAndLeaves()
    {
        using var stage = new Stage();
        var orc = stage.Spawn(10);
        Equal(stage.StepTo(ChangeKind.Entered).NetId, OrcId);
        That(stage.Client.TryGetAttribute(OrcId, Health, out var health) && health.Value == 80);

        stage.World.SetPose(orc, new NetPose(new Position(3, 0, 4), Rotation.FromAngles(1.5f)));
        stage.Step(30);
        var drawn = stage.Client.GetReplicas(new()).Items.ToArray().Single(replica => replica.NetId == OrcId).Pose;
        Equal(drawn.Position, new Position(3, 0, 4));
        That(Math.Abs(drawn.Rotation.ToAngles().Yaw - 1.5) < 0.03);

        stage.World.SetAttribute(orc, Health, 55);
        var wound = stage.StepTo(ChangeKind.Attribute);
        Equal((wound.NetId, wound.AttributeId, wound.Value), (OrcId, Health, 55));

        var blow = new AbilityEvent
        {
            Kind = AbilityKind.Hit,
            Caster = HeroId,
            Victim = OrcId,
            Point = new(3, 1, 4),
            Ended = true,
        };
        stage.World.EmitAbility(blow);
        var hit = stage.StepTo(ChangeKind.Ability).Ability;
        Equal((hit.Kind, hit.Caster, hit.Victim, hit.Point.Y), (AbilityKind.Hit, HeroId, OrcId, 1f));
        Equal((hit.HasVictim, hit.Ended, hit.Deflected, hit.Blocked), (true, true, false, false));

        var why = stage.View.Explain(orc);
        Equal((why.Tier, why.Reason, why.Distance, why.Range), (Tier.Near, Reason.InRange, 5.0, 120.0));
        That(stage.View.ExplainInWords(orc).Contains("5 m away"));

        stage.World.Despawn(orc);
        var leave = stage.StepTo(ChangeKind.Left);
        That(leave.NetId == OrcId && leave.Despawned && !stage.World.Contains(orc));
    }

    public static void AnEntityReadsBackAsItWasSpawned()
    {
        using var stage = new Stage("[classes.titan]\nbudget = 3");
        var titan = stage.World.GetClass("titan");
        var spawn = new Spawn
        {
            ClassId = titan,
            NetId = 9,
            Scope = 2,
            Range = 33,
            Audience = Audience.Party,
            Owner = 4,
            Party = 5,
            Guild = 6,
        };
        var entity = stage.World.Spawn(spawn);

        var info = stage.World.GetInfo(entity);
        Equal((info.ClassId, info.Budget, info.NetId, info.Scope, info.BaseRange), (titan, 3ul, 9ul, 2ul, 33.0));
        Equal((info.HasOwner, info.Owner, info.Party, info.Guild), (true, 4ul, 5ul, 6ul));
        Equal(info.Audience, Audience.Party);
        That(stage.World.TryFind(9, out var found) && found == entity && !stage.World.TryFind(10, out _));
        Equal(stage.World.GetEntities(new()).Count, 2);
        Equal(stage.Client.GetClassName(titan), "titan");
    }

    public static void ASheetTakesModifiersBulkChangesAndAudiences()
    {
        using var stage = new Stage();
        var orc = stage.Spawn(10);
        stage.Step();

        stage.World.SetModifier(orc, Health, -3);
        Equal(stage.StepTo(ChangeKind.Attribute).Modifier, -3);
        stage.World.ReplaceAttributes(orc, new[] { new AttributeEntry(Health, 9, 2) });
        stage.Step();
        Equal(stage.Changes[0].Kind, ChangeKind.FullSet);
        Equal(stage.Client.GetAttributes(OrcId, new())[0], new AttributeEntry(Health, 9, 2));

        stage.World.SetAttributeAudience(orc, Health, Audience.Owner);
        That(stage.StepTo(ChangeKind.Attribute).Removed && !stage.Client.TryGetAttribute(OrcId, Health, out _));
        Equal(stage.World.GetAttribute(orc, Health), new AttributeEntry(Health, 9, 2, Audience.Owner));
        Equal(stage.World.GetAttributes(orc, new()).Count, 1);
    }

    public static void AComponentIsAddedWithdrawnAndRemoved()
    {
        using var stage = new Stage();
        var room = new byte[16];
        stage.World.SetComponent(stage.Hero, new ComponentSpec { Key = 3 }, Encoding.UTF8.GetBytes("Ada"));
        Equal(stage.StepTo(ChangeKind.Component).Key, 3);
        That(stage.Client.TryGetComponent(HeroId, 3, room, out var length));
        Equal(Encoding.UTF8.GetString(room, 0, length), "Ada");

        stage.World.SetComponentAudience(stage.Hero, 3, Audience.Cleared(1));
        That(stage.StepTo(ChangeKind.Component).Removed && !stage.Client.TryGetComponent(HeroId, 3, room, out _));
        stage.World.SetComponent(stage.Hero, new ComponentSpec { Key = 3 }, Encoding.UTF8.GetBytes("Eve"));
        stage.World.EmitToObservers(stage.Hero, 1, new byte[] { 10 });
        stage.StepTo(ChangeKind.Event);
        That(!stage.Client.TryGetComponent(HeroId, 3, room, out _));
        That(stage.World.TryGetComponent(stage.Hero, 3, room, out length) && length == 3);
        stage.World.RemoveComponent(stage.Hero, 3);
        That(!stage.World.TryGetComponent(stage.Hero, 3, room, out _));
    }

    public static void AnEventReachesEachKindOfAddressAndNoOther()
    {
        using var stage = new Stage();
        stage.View.SetPlayer(0);
        stage.World.EmitToObservers(stage.Hero, 1, new byte[] { 10 });
        stage.World.EmitToPlayer(0, 2, new byte[] { 20 });
        stage.World.EmitToPlayer(5, 9, default);
        stage.World.EmitToScope(0, 3, new byte[] { 30 });
        stage.World.EmitToScope(5, 9, default);
        stage.View.Emit(4, new byte[] { 40 }, Channel.Unreliable);
        stage.Step();

        var changes = stage.Changes;
        var heard = changes.Items.ToArray().Select(e => $"{e.EventKind}:{changes.Bytes(e.Body)[0]}:{e.NetId}");
        Equal(string.Join(" ", heard.OrderBy(text => text)), "1:10:1 2:20:0 3:30:0 4:40:0");
    }

    public static void ADeflectionOfAHiddenCastersBoltTellsNothingOfItsSource()
    {
        using var stage = new Stage();
        stage.Spawn(1000);
        var hit = new AbilityEvent
        {
            Kind = AbilityKind.Hit,
            Deflected = true,
            Caster = OrcId,
            AbilityId = 3,
            Heading = new(1, 0, 0),
        };
        var bytes = new byte[64];
        Equal(AbilityEvent.Decode(AbilityKind.Hit, bytes.AsSpan(0, hit.Encode(bytes))), hit);

        stage.World.EmitDeflection(hit, stage.Hero);
        var heard = stage.StepTo(ChangeKind.Ability).Ability;
        Equal((heard.Deflected, heard.Caster, heard.AbilityId, heard.Heading.PackDirection()), (true, 0ul, 0ul, 0u));
        Equal(Vector.UnpackDirection(hit.Heading.PackDirection()), hit.Heading);
    }

    public static void APassengersPoseIsLocalToItsCarrier()
    {
        using var stage = new Stage();
        var ship = stage.Spawn(10);
        stage.Step();
        stage.World.Board(stage.Hero, ship);
        Equal(stage.StepTo(ChangeKind.Boarded).Carrier, OrcId);

        stage.World.Teleport(ship, new NetPose(30, 0, 0));
        stage.Step(30);
        That(stage.Client.TryGetReplica(HeroId, out var hero));
        Equal((hero.Carrier, hero.Pose.Position.X, hero.LocalPose.Position.X), (OrcId, 20.0, -10.0));
        Equal(stage.World.GetPassengers(ship, new())[0], stage.Hero);

        stage.World.Alight(stage.Hero);
        Equal(stage.World.GetPose(stage.Hero).Position.X, 20);
    }

    public static void PredictionReplaysTheInputsThatTheServerHasNotApplied()
    {
        using var stage = new Stage();
        InputStep walk = (pose, input) => new NetPose(pose.Position.X + input[0], 0, 0);
        stage.Client.SendInput(new byte[] { 2 });
        Equal(stage.Client.SendInput(new byte[] { 3 }), 2ul);
        stage.Step();

        var inputs = stage.Server.TakeInputs(new());
        Equal((inputs.Count, inputs[1].Viewer, inputs[1].Number), (2, stage.Viewer, 2ul));
        stage.World.SetPose(stage.Hero, walk(default, inputs.Bytes(inputs[0].Body)));
        stage.View.SetAppliedInput(1);
        stage.Step();

        Equal(stage.Client.Info.AppliedInput, 1ul);
        That(stage.Client.TryPredict(walk, out var predicted) && predicted.Position.X == 5);
    }

    public static void APredictedSpawnFliesUntilTheServerConfirmsIt()
    {
        using var stage = new Stage();
        var arrow = stage.Client.PredictSpawn(stage.Client.SendInput(default), new Flight { Velocity = new(30, 0, 0) });
        stage.Step();
        That(Math.Abs(stage.Client.GetPredictedSpawns(new())[0].Pose.Position.X - 1) < 0.001);

        var input = stage.Server.TakeInputs(new())[0];
        stage.World.Spawn(new Spawn { NetId = OrcId, InputViewer = input.Viewer, InputNumber = input.Number });
        stage.Step();
        Equal((stage.Changes[0].Kind, stage.Changes[0].Spawn, stage.Changes[0].NetId), (ChangeKind.SpawnConfirmed, arrow, OrcId));
        Equal(stage.Client.GetPredictedSpawns(new()).Count, 0);
    }

    public static void RewindGivesThePoseThatTheClientDrew()
    {
        using var stage = new Stage();
        var orc = stage.Spawn(0);
        for (var tick = 0; tick < 40; tick++)
        {
            stage.World.SetPose(orc, new NetPose(tick * 0.25, 0, 0));
            stage.Step();
        }
        var drawn = stage.Client.GetPoseAt(OrcId, stage.Client.Info.RenderTime);
        That(stage.Client.GetServerTime(stage.Now) > stage.Client.Info.RenderTime);
        stage.Client.SendInput(default);
        stage.Step();

        That(stage.View.TryRewind(orc, stage.Server.TakeInputs(new())[0].RenderTime, out var rewound));
        That(drawn.Position.X < 9.5 && Math.Abs(rewound.Position.X - drawn.Position.X) < 0.001);
        That(!stage.View.TryRewind(orc, 1, out _));
    }

    public static void MessagesArriveInOrderAndAResetEmptiesTheView()
    {
        using var stage = new Stage();
        stage.Client.SendMessage(Encoding.UTF8.GetBytes("buy"));
        stage.Client.SendMessage(Encoding.UTF8.GetBytes("sell"));
        stage.Step();
        var messages = stage.Server.TakeMessages(new());
        Equal((messages.Text(messages[0].Body), messages.Text(messages[1].Body)), ("buy", "sell"));

        stage.Client.Reset();
        Equal((stage.Client.TakeChanges(new())[0].Kind, stage.Client.Info.Replicas), (ChangeKind.Left, 0ul));
    }
}
