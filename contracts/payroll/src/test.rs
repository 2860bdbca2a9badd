use super::*;
use soroban_sdk::{
    Event, IntoVal,
    testutils::{
        Address as _, EnvTestConfig, Events, Ledger, MockAuth, MockAuthInvoke, storage::Instance,
    },
    token::StellarAssetClient,
    vec,
};

const START: u64 = 1_000_000;
const DAY: u64 = 86_400;

struct World {
    env: Env,
    owner: Address,
    recipients: Vec<Recipient>,
    token: TokenClient<'static>,
    payroll: PayrollClient<'static>,
}

impl World {
    /// Not configured yet. The owner holds 10,000 and two recipients are to get 100 and 250.
    fn deployed() -> Self {
        let env = Env::new_with_config(EnvTestConfig {
            capture_snapshot_at_drop: false,
        });
        env.ledger().set_timestamp(START);
        env.mock_all_auths();
        let owner = Address::generate(&env);
        let token = env
            .register_stellar_asset_contract_v2(Address::generate(&env))
            .address();
        StellarAssetClient::new(&env, &token).mint(&owner, &10_000);
        Self {
            recipients: paying(&env, &[100, 250]),
            token: TokenClient::new(&env, &token),
            payroll: PayrollClient::new(&env, &env.register(Payroll, (&owner,))),
            owner,
            env,
        }
    }

    /// Configured to pay daily. From here on nobody's authorization is assumed.
    fn funded(amount: i128) -> Self {
        let world = Self::deployed();
        assert_eq!(world.configure(&world.recipients, DAY), None);
        world.payroll.fund(&world.owner, &amount);
        world.env.set_auths(&[]);
        world
    }

    fn configure(&self, recipients: &Vec<Recipient>, period: u64) -> Option<Error> {
        let result =
            self.payroll
                .try_configure(&self.owner, &self.token.address, recipients, &period);
        result.err().map(Result::unwrap)
    }

    fn paid(&self) -> [i128; 2] {
        [0, 1].map(|index| {
            self.token
                .balance(&self.recipients.get_unchecked(index).address)
        })
    }

    fn sign_as(&self, address: &Address, fn_name: &str, args: Vec<soroban_sdk::Val>) {
        let invoke = &MockAuthInvoke {
            contract: &self.payroll.address,
            fn_name,
            args,
            sub_invokes: &[],
        };
        self.env.mock_auths(&[MockAuth { address, invoke }]);
    }
}

fn paying(env: &Env, amounts: &[i128]) -> Vec<Recipient> {
    let recipient = |&amount| Recipient {
        address: Address::generate(env),
        amount,
    };
    Vec::from_iter(env, amounts.iter().map(recipient))
}

#[test]
fn pays_the_same_whether_owner_recipient_worker_or_stranger_calls() {
    for role in ["owner", "recipient", "worker", "stranger"] {
        let world = World::funded(1_000);
        let caller = match role {
            "owner" => world.owner.clone(),
            "recipient" => world.recipients.get_unchecked(0).address,
            _ => Address::generate(&world.env),
        };
        if role != "stranger" {
            world.sign_as(&caller, "disburse", vec![&world.env]);
        }
        world.env.ledger().set_timestamp(START + DAY);

        assert_eq!(world.payroll.disburse(), 350, "{role}");
        assert!(
            world.env.auths().is_empty(),
            "{role}'s authorization was used"
        );
        let event = Disbursed {
            due: START + DAY,
            next_due: START + 2 * DAY,
            total: 350,
        };
        assert_eq!(
            world
                .env
                .events()
                .all()
                .filter_by_contract(&world.payroll.address),
            [event.to_xdr(&world.env, &world.payroll.address)]
        );
        assert_eq!(world.paid(), [100, 250], "{role}");
        assert_eq!(world.token.balance(&world.payroll.address), 650, "{role}");
    }
}

#[test]
fn refuses_a_second_before_the_due_time() {
    let world = World::funded(1_000);
    world.env.ledger().set_timestamp(START + DAY - 1);
    assert_eq!(world.payroll.try_disburse(), Err(Ok(Error::NotDue)));
}

#[test]
fn catches_up_one_period_a_call_and_keeps_the_schedule() {
    let world = World::funded(2_000);
    world.env.ledger().set_timestamp(START + 3 * DAY + 500);
    for periods in 1..=3 {
        world.payroll.disburse();
        assert_eq!(world.paid(), [100 * periods, 250 * periods]);
    }
    assert_eq!(world.payroll.try_disburse(), Err(Ok(Error::NotDue)));
    assert_eq!(world.payroll.next_due(), START + 4 * DAY);
}

#[test]
fn pays_nobody_unless_it_can_pay_everybody() {
    let world = World::funded(349);
    world.env.ledger().set_timestamp(START + DAY);
    assert_eq!(
        world.payroll.try_disburse(),
        Err(Ok(Error::InsufficientBalance))
    );
    assert_eq!(world.paid(), [0, 0]);
    assert_eq!(world.payroll.next_due(), START + DAY);
}

#[test]
fn each_payment_renews_two_days_and_a_week_of_life() {
    let world = World::funded(1_000);
    world.env.ledger().set_sequence_number(1_000);
    world.env.ledger().set_timestamp(START + DAY);
    world.payroll.disburse();
    let ttl = world.env.as_contract(&world.payroll.address, || {
        world.env.storage().instance().get_ttl()
    });
    assert_eq!(ttl, 9 * 17_280);
}

#[test]
fn only_the_owner_named_at_deployment_configures_and_only_once() {
    let world = World::deployed();
    let (token, recipients) = (&world.token.address, &world.recipients);
    let stranger = Address::generate(&world.env);
    assert_eq!(
        world
            .payroll
            .try_configure(&stranger, token, recipients, &DAY),
        Err(Ok(Error::NotOwner))
    );
    world.env.set_auths(&[]);
    assert!(
        world
            .payroll
            .try_configure(&world.owner, token, recipients, &DAY)
            .is_err()
    );
    assert_eq!(world.payroll.try_disburse(), Err(Ok(Error::NotConfigured)));

    world.env.mock_all_auths();
    assert_eq!(world.configure(recipients, DAY), None);
    assert_eq!(
        world.configure(recipients, DAY),
        Some(Error::AlreadyConfigured)
    );
}

#[test]
fn refuses_a_config_that_could_never_be_paid() {
    let world = World::deployed();
    let cases: [(&[i128], u64); 7] = [
        (&[], DAY),
        (&[1; 21], DAY),
        (&[5, 0], DAY),
        (&[5, -1], DAY),
        (&[i128::MAX, 1], DAY),
        (&[5], 0),
        (&[5], u64::MAX),
    ];
    for (amounts, period) in cases {
        let error = world.configure(&paying(&world.env, amounts), period);
        assert_eq!(
            error,
            Some(Error::InvalidConfig),
            "{amounts:?} every {period}"
        );
    }
    assert_eq!(
        world.configure(&paying(&world.env, &[1; 20]), 3_650 * DAY),
        None
    );
}

#[test]
fn only_the_owner_withdraws() {
    let world = World::funded(1_000);
    let args = (400i128,).into_val(&world.env);
    world.sign_as(
        &Address::generate(&world.env),
        "withdraw",
        Vec::clone(&args),
    );
    assert!(world.payroll.try_withdraw(&400).is_err());

    world.sign_as(&world.owner, "withdraw", args);
    world.payroll.withdraw(&400);
    assert_eq!(world.token.balance(&world.owner), 9_400);
}
